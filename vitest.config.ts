import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { PORTABLE_GLOBS } from './tests/windows/portable.ts';

const MINUTE_MS = 60_000;

export default defineConfig({
  plugins: [
    {
      name: 'markdown-as-text',
      transform: (text, id) => (id.endsWith('.md') ? `export default ${JSON.stringify(text)}` : undefined),
    },
  ],
  test: {
    globalSetup: 'tests/support/build.ts',
    // Removing a test's folder can mean a whole node_modules, on a busy disk.
    hookTimeout: 5 * MINUTE_MS,
    projects: [
      {
        extends: true,
        test: {
          name: 'offline',
          include: process.platform === 'win32' ? PORTABLE_GLOBS : ['tests/**/*.test.ts'],
          exclude: ['tests/live/**', 'tests/install/**'],
          testTimeout: MINUTE_MS,
          // Much of a test's time is spent waiting for a program that it started.
          maxWorkers: availableParallelism() + 1,
          expect: { poll: { timeout: 15_000, interval: 20 } },
          globalSetup: [],
        },
      },
      {
        extends: true,
        test: {
          name: 'live',
          include: ['tests/live/**/*.test.ts'],
          testTimeout: 10 * MINUTE_MS,
          hookTimeout: 15 * MINUTE_MS,
          expect: { poll: { timeout: 30_000, interval: 50 } },
          fileParallelism: false,
          globalSetup: [],
        },
      },
      {
        extends: true,
        test: {
          name: 'install',
          include: ['tests/install/**/*.test.ts'],
          testTimeout: 10 * MINUTE_MS,
          globalSetup: [],
        },
      },
    ],
  },
});
