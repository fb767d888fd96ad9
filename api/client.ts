// The API's one client, for the CLI and the dashboard alike. Of this project it imports types only.
import { EventSource } from 'eventsource';
import type { Batch, BatchAbandon, BatchRequestInput } from '../core/domain/batch.js';
import type { Build } from '../core/domain/build.js';
import type { Decision, DecisionName } from '../core/domain/decision.js';
import type { BuildRequestInput } from '../core/domain/request.js';
import type { Round } from '../core/domain/round.js';
import type { Measurement, MeasurementRequestInput, Quote } from '../core/measure/records.js';
import type * as Api from './schemas.js';

/** The message is the problem's `detail`, ready to show. `status` is 0 when the service could not be reached. */
export class ApiError extends Error {
  override name = 'ApiError';
  /** For a batch that was refused: all that is wrong, by line. */
  errors?: string[];

  constructor(
    readonly status: number,
    detail: string,
    options?: ErrorOptions,
  ) {
    super(detail, options);
  }
}

interface Call {
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

const pathOf = (id: string, rest = ''): string => `/v1/builds/${encodeURIComponent(id)}${rest}`;

const batchPath = (id: string, rest = ''): string => `/v1/batches/${encodeURIComponent(id)}${rest}`;

/** A header takes ASCII alone. */
const keyed = (key?: string): Call['headers'] => (key ? { 'idempotency-key': encodeURIComponent(key) } : {});

const searchOf = (query: Call['query'] = {}): string => {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString()}` : '';
};

const tookTooLong = (error: unknown): boolean =>
  error instanceof Error && (('code' in error && error.code === 'UND_ERR_HEADERS_TIMEOUT') || tookTooLong(error.cause));

export class ApiClient {
  readonly url: string;

  constructor(
    url: string,
    private readonly token: string,
  ) {
    this.url = url.replace(/\/+$/, '');
  }

  private async send(method: string, path: string, { query, body, headers, signal }: Call = {}): Promise<Response> {
    if (!/^[!-~]*$/.test(this.token))
      throw new ApiError(401, 'The token holds a character that no token has; copy it again.');
    const response = await fetch(this.url + path + searchOf(query), {
      method,
      signal,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    }).catch((cause: unknown) => {
      if (signal?.aborted) throw cause;
      throw new ApiError(0, `No autobuild service answers at ${this.url}; start one with \`autobuild serve\`.`, {
        cause,
      });
    });
    if (response.ok) return response;
    const problem = (await response.json().catch(() => null)) as Partial<Api.ProblemDocument> | null;
    const detail = problem?.detail ?? `${this.url} answered with status ${response.status}.`;
    throw Object.assign(new ApiError(response.status, detail), { errors: problem?.errors });
  }

  private async json<T>(method: string, path: string, call: Call = {}): Promise<T> {
    const response = await this.send(method, path, {
      ...call,
      headers: { accept: 'application/json', ...call.headers },
    });
    return (await response.json()) as T;
  }

  private async blob(path: string): Promise<Blob> {
    return (await this.send('GET', path)).blob();
  }

  ready = (signal?: AbortSignal): Promise<unknown> => this.json('GET', '/readyz', { signal });
  me = (): Promise<Api.Me> => this.json('GET', '/v1/me');
  models = (): Promise<Api.Offer> => this.json('GET', '/v1/models');

  start = (body: BuildRequestInput, idempotencyKey?: string): Promise<Build> =>
    this.json('POST', '/v1/builds', { body, headers: keyed(idempotencyKey) });
  build = (id: string): Promise<Build> => this.json('GET', pathOf(id));
  decide = (id: string, name: DecisionName, body: Omit<Decision, 'name'> = {}): Promise<Build> =>
    this.json('POST', pathOf(id, `/${name}`), { body });
  delete = (id: string): Promise<unknown> => this.send('DELETE', pathOf(id));
  prune = (body: Api.PruneRequest): Promise<Api.Pruned> => this.json('POST', '/v1/prune', { body });

  startBatch = (body: BatchRequestInput, idempotencyKey?: string): Promise<Batch> =>
    this.json('POST', '/v1/batches', { body, headers: keyed(idempotencyKey) });
  batch = (id: string): Promise<Batch> => this.json('GET', batchPath(id));
  batches = (query?: Partial<Api.BatchQuery>): Promise<Api.BatchPage> => this.json('GET', '/v1/batches', { query });
  raiseBatch = (id: string, totalUsd: number): Promise<Batch> =>
    this.json('POST', batchPath(id, '/raise'), { body: { totalUsd } });
  abandonBatch = (id: string, body: BatchAbandon = {}): Promise<Batch> =>
    this.json('POST', batchPath(id, '/abandon'), { body });

  brief = (id: string): Promise<Api.Brief> => this.json('GET', pathOf(id, '/brief'));
  round = (id: string, number: number): Promise<Round> => this.json('GET', pathOf(id, `/rounds/${number}`));
  diff = (id: string, number: number): Promise<Api.RoundDiff> => this.json('GET', pathOf(id, `/rounds/${number}/diff`));
  steps = (id: string): Promise<Api.StepList> => this.json('GET', pathOf(id, '/steps'));
  transcript = (id: string, step: string, query?: Api.Range): Promise<Api.Transcript> =>
    this.json('GET', pathOf(id, `/steps/${encodeURIComponent(step)}`), { query });
  costs = (id: string): Promise<Api.Costs> => this.json('GET', pathOf(id, '/costs'));
  events = (id: string, query?: Api.Range): Promise<Api.EventPage> =>
    this.json('GET', pathOf(id, '/events'), { query });

  file = (id: string, path: string): Promise<Blob> => this.blob(pathOf(id, `/files/${encodeURI(path)}`));
  archive = (id: string): Promise<Blob> => this.blob(pathOf(id, '/source.tar.gz'));
  bundle = (id: string): Promise<Blob> => this.blob(pathOf(id, '/source.bundle'));
  /** In a browser, save it as a file: opened from a `blob:` URL it would share the dashboard's origin. */
  report = (id: string): Promise<Blob> => this.blob(pathOf(id, '/report.html'));

  /** Resolves once the app is installed and running. That can take longer than Node waits, and asking again joins in. */
  preview = (id: string): Promise<Api.Preview> =>
    this.json<Api.Preview>('POST', pathOf(id, '/preview')).catch((error: unknown) =>
      tookTooLong(error) ? this.preview(id) : Promise.reject(error),
    );
  stopPreview = (id: string): Promise<unknown> => this.send('DELETE', pathOf(id, '/preview'));

  quote = (body: MeasurementRequestInput): Promise<Quote> => this.json('POST', '/v1/measurements/quote', { body });
  measure = (body: MeasurementRequestInput): Promise<Measurement> => this.json('POST', '/v1/measurements', { body });
  measurement = (id: string): Promise<Measurement> => this.json('GET', `/v1/measurements/${encodeURIComponent(id)}`);
  stopMeasurement = (id: string): Promise<Measurement> =>
    this.json('POST', `/v1/measurements/${encodeURIComponent(id)}/stop`);

  usage = (query?: Api.UsageFilter): Promise<Api.Usage> => this.json('GET', '/v1/usage', { query });
  usageCsv = async (query?: Api.UsageFilter): Promise<string> =>
    (await this.send('GET', '/v1/usage', { query: { ...query, format: 'csv' } })).text();

  /** A full page unless it is the last, however few builds a filter lets through. */
  async list({ limit = 50, cursor, ...filter }: Partial<Api.BuildQuery> = {}): Promise<Api.BuildPage> {
    const page = await this.json<Api.BuildPage>('GET', '/v1/builds', {
      query: { ...filter, cursor, limit: Math.min(limit, 200) },
    });
    if (!page.next || page.builds.length >= limit) return page;
    const rest = await this.list({ ...filter, cursor: page.next, limit: limit - page.builds.length });
    return { builds: [...page.builds, ...rest.builds], next: rest.next };
  }

  /**
   * Gives each event once and in order, across outages and restarts of the service. Resolves when the build has ended
   * and all are given, or when `signal` aborts.
   */
  follow(
    id: string,
    onEvent: (event: Api.NumberedEvent) => void,
    { tail, signal }: Pick<Api.Range, 'tail'> & { signal?: AbortSignal } = {},
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) return resolve();
      const source = new EventSource(new URL(this.url + pathOf(id, '/events')), {
        // It connects again after any rejection, so only a refusal has to stop it.
        fetch: (_url, init) =>
          this.send('GET', pathOf(id, '/events'), { ...init, query: { tail } }).catch((error: unknown) => {
            if (error instanceof ApiError && error.status >= 400 && error.status < 500) finish(() => reject(error));
            throw error;
          }),
      });
      const stop = (): void => finish(resolve);
      const finish = (settle: () => void): void => {
        signal?.removeEventListener('abort', stop);
        source.close();
        settle();
      };
      signal?.addEventListener('abort', stop);
      source.addEventListener('end', stop);
      source.addEventListener('message', ({ data }) => onEvent(JSON.parse(data as string) as Api.NumberedEvent));
      source.addEventListener('error', ({ message }) => {
        if (source.readyState !== source.CLOSED) return;
        finish(() => reject(new ApiError(0, `${this.url} sent no event stream: ${message}`)));
      });
    });
  }
}
