/** Runs work one piece after another. A piece that fails does not hold up the next. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  add<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const result = this.last.then(work);

    this.last = result.catch(() => {});

    return result;
  }

  /** Resolves when all that has been added so far has ended. */
  async drained(): Promise<void> {
    await this.last;
  }
}
