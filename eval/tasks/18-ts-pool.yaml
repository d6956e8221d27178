language: typescript
prompt: Rewrite mapLimited in src/pool.ts to keep up to `limit` jobs running, starting the next as soon as any one ends. Results keep the order of the items. After a job fails no new one starts, and the call rejects with the first error once the running jobs have ended. A limit below 1 rejects with a RangeError.
files:
  src/pool.ts: |
    export async function mapLimited<Item, Result>(items: Item[], limit: number, job: (item: Item) => Promise<Result>) {
      const results: Result[] = [];

      for (const item of items) {
        results.push(await job(item));
      }

      return results;
    }
imports: |
  import { setImmediate as tick } from 'node:timers/promises';
  import { mapLimited } from './src/pool.ts';

  /** A job that takes as many ticks as its item says, and fails if that is negative. */
  const logging = (log: string[]) => async (item: number) => {
    log.push(`start ${item}`);
    for (let left = Math.abs(item); left > 0; left -= 1) await tick();
    log.push(`end ${item}`);
    if (item < 0) throw new Error(`failed ${item}`);
    return item;
  };
visible: |
  const log = []; await mapLimited([2, 1], 2, logging(log)); equal(log.slice(0, 2), ['start 2', 'start 1']);
hidden: |
  const log = []; equal(await mapLimited([20, 1, 2], 2, logging(log)), [20, 1, 2]); equal(log, ['start 20', 'start 1', 'end 1', 'start 2', 'end 2', 'end 20']);
  const log = []; await rejects(mapLimited([-20, -1, 2], 2, logging(log)), /failed -1/); equal(log, ['start -20', 'start -1', 'end -1', 'end -20']);
  await rejects(mapLimited([1], 0, logging([])), RangeError);
  equal(await mapLimited([], 3, logging([])), []);
solution:
  - path: src/pool.ts
    put: |
      export async function mapLimited<Item, Result>(items: Item[], limit: number, job: (item: Item) => Promise<Result>) {
        if (limit < 1) throw new RangeError('The limit must be at least 1.');

        const results: Result[] = [];
        const errors: unknown[] = [];
        const queue = items.entries();

        async function work() {
          for (const [index, item] of queue) {
            if (errors.length > 0) return;
            results[index] = await job(item);
          }
        }

        await Promise.all(items.slice(0, limit).map(() => work().catch((error) => errors.push(error))));

        if (errors.length > 0) throw errors[0];

        return results;
      }
