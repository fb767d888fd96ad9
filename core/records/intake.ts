// Turns a request into a stored build. Starting its workflow is the caller's next step.
import { hash, randomBytes } from 'node:crypto';
import { UserError } from '../domain/errors.js';
import { findModel, type ModelTable, unpricedModel } from '../domain/models.js';
import { type BuildRequest, hostMatches, type Order, type ScaffoldPart } from '../domain/request.js';
import type { Origin } from '../domain/round.js';
import type { Preset } from '../domain/rubric.js';
import { initialState } from '../domain/state.js';
import { AppKind } from '../domain/work.js';
import { isImage } from '../images.js';
import type { Store } from '../store/store.js';
import { BuildRecords } from './build-records.js';
import { addToCatalog } from './catalog.js';

/** What the operator allows. */
export interface Policy {
  models: ModelTable;
  presets: Record<string, Preset>;
  allowedHosts: string[];
}

export interface Intake {
  id: string;
  team: string;
  parent?: string;
  task?: Order['task'];
  without?: ScaffoldPart[];
  capIsFixed?: boolean;
  /** Puts the code that the build starts from into the build's store, and describes it. */
  origin?: (store: Store) => Promise<Origin>;
}

/** The idempotency key was used before, for another request. */
export class KeyReused extends UserError {
  constructor(id: string) {
    super(`Idempotency-Key: it already started ${id} with another request; send a new key.`);
  }
}

/** The same team and key always give the same id; without a key, a new one. */
export const idFor = (kind: string, team: string, key = randomBytes(16).toString('hex')): string =>
  `${kind}-${hash('sha256', `${team}\n${key}`).slice(0, 16)}`;

export const buildIdFor = (team: string, key?: string): string => idFor('build', team, key);

/** Throws a `UserError` that names the field, for whatever the schema alone cannot know. */
export async function checkRequest(request: BuildRequest, policy: Policy): Promise<void> {
  const perRole = Object.entries(request.models).map(([role, id]) => [`models.${role}`, id]);
  for (const [field, id] of [['model', request.model], ['strongerModel', request.strongerModel], ...perRole]) {
    if (id !== undefined && !findModel(policy.models, id))
      throw new UserError(`${field}: ${unpricedModel(policy.models, id)}.`);
  }
  if (request.preset !== undefined && !Object.hasOwn(policy.presets, request.preset.toLowerCase())) {
    throw new UserError(
      `preset: there is no "${request.preset}"; choose one of ${Object.keys(policy.presets).join(', ')}.`,
    );
  }
  const refused = request.hosts.find((host) => !policy.allowedHosts.some((pattern) => hostMatches(pattern, host)));
  if (refused)
    throw new UserError(`hosts: ${refused} is not allowed here; the operator can add it to AUTOBUILD_ALLOWED_HOSTS.`);
  for (const { name, data } of request.attachments) {
    if (!(await isImage(Buffer.from(data, 'base64')))) {
      throw new UserError(`attachments: ${name} cannot be read as an image; send a whole PNG, JPEG, GIF or WebP file.`);
    }
  }
}

function orderFor(
  request: BuildRequest,
  policy: Policy,
  { id, team, parent, task = 'build', without = [], capIsFixed }: Intake,
): Order {
  const { model, attachments, ...options } = request;
  const { planner = model, generator = model, evaluator = model } = request.models;
  const design = request.mode === 'design';
  return {
    ...options,
    id,
    team,
    parent,
    task,
    without,
    capIsFixed,
    createdAt: new Date().toISOString(),
    fingerprint: hash('sha256', JSON.stringify(request)),
    models: { planner, generator, evaluator },
    density: request.density ?? findModel(policy.models, generator)?.density ?? 'full',
    maxRounds: request.maxRounds ?? (design ? 15 : 3),
    preset: request.preset?.toLowerCase() ?? (design ? 'design' : undefined),
    attachments: attachments.map(({ name }) => name),
  };
}

export const attachmentKey = (index: number): string => `attachments/${index}`;

/** Safe to call again with the same id and request, also after a crash or at the same time. */
export async function acceptBuild(store: Store, request: BuildRequest, policy: Policy, intake: Intake): Promise<Order> {
  await checkRequest(request, policy);
  const records = new BuildRecords(store, intake.id);
  const wanted = orderFor(request, policy, intake);
  const order = (await records.order.create(wanted)) ? wanted : await records.order.read();
  if (order.fingerprint !== wanted.fingerprint) throw new KeyReused(order.id);
  if (await records.states.length()) return order;

  // The rubrics are copied, so that a build is graded by one text from start to end on whichever worker.
  const used = order.preset ? [order.preset] : AppKind.options;
  await Promise.all([
    records.presets.create(Object.fromEntries(Object.entries(policy.presets).filter(([id]) => used.includes(id)))),
    ...request.attachments.map(({ data }, at) => records.store.put(attachmentKey(at), Buffer.from(data, 'base64'))),
    intake.origin?.(records.store).then((origin) => records.origin.create(origin)),
    addToCatalog(store, order),
  ]);
  // The first state comes last: with it, the build exists.
  await records.states.at(0).create(initialState(order));
  return order;
}
