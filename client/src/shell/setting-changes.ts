/** Serializes setting changes. VS Code takes up to a second to apply one, and later actions must see the new value. */
export class SettingChangeQueue {
  private last: Promise<unknown> | undefined;

  /** Resolves when all queued changes have settled. Undefined if the queue is empty. */
  get pending(): Promise<unknown> | undefined {
    return this.last;
  }

  /** Runs `change` after the queued changes, so that a second toggle reads the result of the first. */
  enqueue(change: () => Thenable<void>): Promise<void> {
    const result = Promise.resolve(this.last).then(change);
    const settled: Promise<unknown> = Promise.allSettled([result]).then(() => {
      if (this.last === settled) this.last = undefined;
    });
    this.last = settled;
    return result;
  }
}
