/**
 * The test files that run on Windows, as folders or without `.test.ts`. Any other may need bash, `/proc`, modes or
 * signals, and `portable.test.ts` skips it there by name. Add one once `npm run test:windows` passes with it.
 */
export const PORTABLE = [
  'windows/',
  'docs',
  'providers/error-meaning',
  'providers/history',
  'providers/streaming',
  'providers/vendor-rules',
  'tools/notebooks',
];

export const PORTABLE_GLOBS = PORTABLE.map((entry) => `tests/${entry.replace(/\/$/, '/*')}.test.ts`);
