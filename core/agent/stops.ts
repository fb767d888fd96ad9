import type { Obstacle } from '../domain/state.js';

/** The step cannot go on for now. All is journaled, so it continues from this turn once the obstacle is gone. */
export class Parked extends Error {
  override name = 'Parked';

  constructor(readonly obstacle: Obstacle) {
    super(obstacle.detail);
  }
}

/** A later attempt has taken the build over. This one may neither write nor spend. */
export class Displaced extends Error {
  override name = 'Displaced';
  override message = 'A later attempt has taken this build over.';
}

/** The outage that the build was waiting out is over. The reply that showed it is journaled. */
export class ProbeSucceeded extends Error {
  override name = 'ProbeSucceeded';
}
