/** Every own property of the objects that code could patch by accident. Getters are not called. */
function shapeOf(samples: unknown[]): unknown[] {
  const globals = Object.values(Object.getOwnPropertyDescriptors(globalThis)).map(({ value }) => value as unknown);
  const objects = [globalThis, process.env, ...globals, ...samples].flatMap((one) =>
    Object(one) === one
      ? [one as object, ...(typeof one === 'function' && one.prototype ? [one.prototype as object] : [])]
      : [],
  );
  return objects.map((object) => [object, Object.getOwnPropertyDescriptors(object)]);
}

type Shape = [object, PropertyDescriptorMap][];

/** Gives a function that says whether a global, a built-in or one of `samples` has been changed since this call. */
export function guardGlobals(samples: unknown[]): () => boolean {
  const before = (shapeOf(samples) as Shape).filter(([object]) => object !== process && object !== RegExp);
  return () =>
    before.some(([object, properties]) =>
      [...Object.getOwnPropertyNames(object), ...Object.keys(properties)].some((name) => {
        const [was, now] = [
          Object.hasOwn(properties, name) ? properties[name] : undefined,
          Object.getOwnPropertyDescriptor(object, name),
        ];
        return !was || !now || !Object.is(was.value, now.value);
      }),
    );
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
