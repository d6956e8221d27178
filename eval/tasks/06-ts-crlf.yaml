language: typescript
prompt: In src/retry.ts, raise the number of attempts to 5 and the delay to 250 ms. Change nothing else.
crlf: true
files:
  src/retry.ts: |
    export const retry = {
      attempts: 3,
      delayMs: 100,
      timeoutMs: 100,
    };
imports: |
  import { readFileSync } from 'node:fs';
  import { retry } from './src/retry.ts';
visible: |
  equal(retry.attempts, 5);
hidden: |
  equal(retry, { attempts: 5, delayMs: 250, timeoutMs: 100 });
  equal(readFileSync('src/retry.ts', 'utf8').match(/\r?\n/g), Array(5).fill('\r\n'));
solution:
  - { path: src/retry.ts, find: "attempts: 3", put: "attempts: 5" }
  - { path: src/retry.ts, find: "delayMs: 100", put: "delayMs: 250" }
