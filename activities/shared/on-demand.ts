/** Something costly, such as a sandbox, that is opened only if a step gets as far as using it. */
export class OnDemand<T extends { close(): Promise<void> }> {
  /** Set once it is open. */
  current?: T;
  private opening?: Promise<T>;

  constructor(private readonly open: () => Promise<T>) {}

  get = (): Promise<T> => (this.opening ??= this.open().then((opened) => (this.current = opened)));

  /** A later `get` opens a new one. */
  async close(): Promise<void> {
    const opened = await this.opening?.catch(() => undefined);
    this.opening = this.current = undefined;
    await opened?.close();
  }
}
