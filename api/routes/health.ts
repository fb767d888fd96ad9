import { Health } from '../schemas.js';
import { media, type Routes } from './route.js';

export const healthRoutes: Routes = async (app, { store, workflows }) => {
  const open = { security: [], response: { 200: Health } };
  const ok = { status: 'ok' } as const;

  app.get('/healthz', { schema: { summary: 'Whether the process is alive', ...open } }, () => ok);

  app.get('/readyz', { schema: { summary: 'Whether the store and Temporal answer', ...open } }, async () => {
    await Promise.all([store.get('ready'), workflows.assertReachable()]);
    return ok;
  });

  app.get(
    '/openapi.json',
    {
      schema: {
        summary: 'This description',
        security: [],
        response: { 200: media('OpenAPI 3.1.', 'application/json') },
      },
    },
    () => app.swagger(),
  );
};
