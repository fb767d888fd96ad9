import { chosenRound } from '../../core/domain/state.js';
import { factsOf } from '../builds/directory.js';
import { Problem } from '../problem.js';
import { BuildParams, Preview } from '../schemas.js';
import { DONE, type Routes } from './route.js';

export const previewRoutes: Routes = async (app, { directory, previews }) => {
  app.post(
    '/v1/builds/:id/preview',
    { schema: { summary: 'Run the best graded commit in a sandbox', params: BuildParams, response: { 200: Preview } } },
    async ({ caller, params }) => {
      const records = await directory.open(caller, params.id);
      const { order, state, rounds } = await factsOf(records);
      const round = rounds[chosenRound(state) - 1];
      if (!round) throw new Problem(409, 'No round has been graded yet, so there is nothing to preview.');
      if (!round.run.start) throw new Problem(409, 'A command-line app has no pages; download its source instead.');
      return previews.open(records, { order, round });
    },
  );

  app.delete(
    '/v1/builds/:id/preview',
    { schema: { summary: "Stop a build's preview", params: BuildParams, response: DONE } },
    async ({ caller, params }, reply) => {
      await previews.stop((await directory.open(caller, params.id)).id);
      return reply.code(204).send();
    },
  );
};
