const isObject = (value: unknown): value is object => Object(value) === value;

/** Own properties as plain values. Getters are not called. */
const propertiesOf = (object: object): Map<string, unknown> =>
  new Map(Object.entries(Object.getOwnPropertyDescriptors(object)).map(([name, { value }]) => [name, value]));

/** Gives a function that says whether a global, a built-in or one of `samples` has been changed since this call. */
export function guardGlobals(samples: unknown[]): () => boolean {
  // Node itself keeps changing the properties of `process`.
  const globals = [...propertiesOf(globalThis).values()].filter(isObject).filter((one) => one !== process);
  const prototypes = globals.map((one) => (one as { prototype?: unknown }).prototype);
  const guarded = [globalThis, process.env, ...globals, ...prototypes, ...samples].filter(isObject);
  const before = guarded.map((object) => [object, propertiesOf(object)] as const);
  return () =>
    before.some(([object, was]) => {
      const now = propertiesOf(object);
      return now.size !== was.size || [...now].some(([name, value]) => !Object.is(value, was.get(name)));
    });
}

/** Timers for one job's code, which end with the job. */
export function jobTimers(): { timers: Record<string, unknown>; stop: () => void } {
  const started: NodeJS.Timeout[] = [];
  const tracked =
    (start: (run: () => void, ms?: number) => NodeJS.Timeout) =>
    (...args: [() => void, number?]): NodeJS.Timeout => {
      const timer = start(...args);
      started.push(timer);
      return timer;
    };
  return {
    timers: { setTimeout: tracked(setTimeout), setInterval: tracked(setInterval) },
    stop: () => started.forEach((timer) => timer.close()),
  };
}
