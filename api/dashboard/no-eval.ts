import { config } from 'zod';

// Otherwise zod tries `new Function` as the domain's schemas load, which the content policy reports.
config({ jitless: true });
