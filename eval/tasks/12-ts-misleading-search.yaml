language: typescript
prompt: search in src/search.ts misses about every other matching title. Its loop probably skips entries. The highlighter has been flaky too. Fix the cause.
files:
  src/search.ts: |
    import { patternFor } from './patterns.ts';

    export function search(titles: string[], word: string): string[] {
      const found: string[] = [];

      for (let index = 0; index < titles.length; index += 1) {
        if (patternFor(word).test(titles[index])) {
          found.push(titles[index]);
        }
      }

      return found;
    }
  src/highlight.ts: |
    import { patternFor } from './patterns.ts';

    export function highlight(title: string, word: string): string {
      return patternFor(word).test(title) ? title.replace(patternFor(word), '[$&]') : title;
    }
  src/patterns.ts: |
    const known = new Map<string, RegExp>();

    export function patternFor(word: string): RegExp {
      const pattern = known.get(word) ?? new RegExp(word.replace(/[^\w\s]/g, '\\$&'), 'gi');

      known.set(word, pattern);

      return pattern;
    }
imports: |
  import { highlight } from './src/highlight.ts';
  import { search } from './src/search.ts';
visible: |
  equal(search(['tea', 'Tea', 'tea'], 'tea'), ['tea', 'Tea', 'tea']);
hidden: |
  search(['plum jam'], 'jam'); equal(highlight('jam', 'jam'), '[jam]');
  equal(highlight('Egg on egg', 'egg'), '[Egg] on [egg]');
  equal(search(['c++', 'c', 'c++'], 'c++'), ['c++', 'c++']);
solution:
  - { path: src/patterns.ts, find: return pattern;, put: "pattern.lastIndex = 0;\n\n  return pattern;" }
