import { sourceOf } from '../../core/records/source.js';
import { archive, bundleOf } from '../../core/sandbox/git/repository.js';
import { Problem } from '../problem.js';
import { BuildParams } from '../schemas.js';
import { media, type Routes } from './route.js';

const asFile = (name: string, type: string): Record<string, string> => ({
  'content-type': type,
  'content-disposition': `attachment; filename="${name}"`,
});

export const sourceRoutes: Routes = async (app, { directory }) => {
  app.get(
    '/v1/builds/:id/source.tar.gz',
    {
      schema: {
        summary: 'The shipped commit, else the best graded one, else the last checkpoint',
        params: BuildParams,
        response: { 200: media('The files, with no top folder.', 'application/gzip') },
      },
    },
    async ({ caller, params: { id } }, reply) => {
      const records = await directory.open(caller, id);
      const source = await sourceOf(records);
      if (!source) throw new Problem(409, 'The build has no source yet; it has some once the generator has begun.');
      const stream = await archive(records.store, source);
      return reply.headers(asFile(`${id}.tar.gz`, 'application/gzip')).send(stream);
    },
  );

  app.get(
    '/v1/builds/:id/source.bundle',
    {
      schema: {
        summary: 'The shipped commit, else the best graded one, with its history',
        params: BuildParams,
        response: { 200: media('A file for `git clone`.', 'application/x-git-bundle') },
      },
    },
    async ({ caller, params: { id } }, reply) => {
      const records = await directory.open(caller, id);
      const source = await sourceOf(records);
      if (!source || !('commit' in source)) {
        throw new Problem(409, 'The build has no graded commit yet; source.tar.gz holds its files so far.');
      }
      const bundle = await bundleOf(records.store, source.commit);
      return reply.headers(asFile(`${id}.bundle`, 'application/x-git-bundle')).send(bundle);
    },
  );
};
