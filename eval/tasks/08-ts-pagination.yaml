language: typescript
prompt: Pages are numbered from 1, but the listing skips its first items, and a last page that is not full is not counted. Fix both.
files:
  src/pages.ts: |
    export function offsetOf(page: number, size: number): number {
      return page * size;
    }
  src/listing.ts: |
    import { offsetOf } from './pages.ts';

    export function listing<Item>(all: Item[], page: number, size: number) {
      const start = offsetOf(page, size);

      return { items: all.slice(start, start + size), pages: Math.floor(all.length / size) };
    }
imports: import { listing } from './src/listing.ts';
visible: |
  equal(listing([1, 2, 3, 4], 1, 2).items, [1, 2]);
hidden: |
  equal(listing([1, 2, 3, 4, 5], 3, 2), { items: [5], pages: 3 });
  equal(listing([1, 2, 3, 4], 2, 2), { items: [3, 4], pages: 2 });
solution:
  - { path: src/pages.ts, find: page * size, put: (page - 1) * size }
  - { path: src/listing.ts, find: Math.floor, put: Math.ceil }
