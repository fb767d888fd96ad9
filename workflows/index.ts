export { build } from './build.js';
export { batch } from './batch.js';
export { webhook } from './webhook.js';
