language: typescript
prompt: The cache in src/cache.ts should evict the entry that was least recently read or written, and only when a new key needs the room. It evicts the wrong ones, and memoize sometimes recomputes a result that it holds. Fix both.
files:
  src/cache.ts: |
    export class Cache<Value> {
      private entries = new Map<string, Value>();

      constructor(private capacity: number) {}

      get(key: string): Value | undefined {
        return this.entries.get(key);
      }

      set(key: string, value: Value): void {
        if (this.entries.size >= this.capacity) {
          this.entries.delete([...this.entries.keys()][0]);
        }

        this.entries.set(key, value);
      }
    }
  src/memoize.ts: |
    import { Cache } from './cache.ts';

    export function memoize<Value>(compute: (key: string) => Value, capacity: number) {
      const cache = new Cache<Value>(capacity);

      return (key: string): Value => {
        const value = cache.get(key) || compute(key);

        cache.set(key, value);

        return value;
      };
    }
imports: |
  import { Cache } from './src/cache.ts';
  import { memoize } from './src/memoize.ts';
visible: |
  const cache = new Cache(2); cache.set('a', 1); cache.set('b', 2); cache.get('a'); cache.set('c', 3); equal(cache.get('a'), 1);
hidden: |
  const cache = new Cache(2); cache.set('a', 1); cache.set('b', 2); cache.set('b', 3); equal(cache.get('a'), 1);
  const cache = new Cache(3); [...'abacd'].forEach((key) => cache.set(key, 1)); equal([cache.get('a'), cache.get('b')], [1, undefined]);
  for (const value of [0, '', null, undefined]) { let calls = 0; const get = memoize(() => { calls += 1; return value; }, 2); get('a'); equal([get('a'), calls], [value, 1]); }
solution:
  - path: src/cache.ts
    find: return this.entries.get(key);
    put: |-
      if (this.entries.has(key)) {
            this.set(key, this.entries.get(key) as Value);
          }

          return this.entries.get(key);
  - {
      path: src/cache.ts,
      find: if (this.entries.size,
      put: if (!this.entries.delete(key) && this.entries.size,
    }
  - { path: src/memoize.ts, find: Cache<Value>, put: "Cache<[Value]>" }
  - { path: src/memoize.ts, find: compute(key);, put: "[compute(key)];" }
  - { path: src/memoize.ts, find: return value;, put: "return value[0];" }
