export { build } from './build.js';
export { batch } from './batch.js';
export { webhook } from './webhook.js';
export { audit, calibration } from './measure.js';
