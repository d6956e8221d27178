/**
 * The test files that run on Windows, as folders or without `.test.ts`. Any other may need bash, `/proc`, modes or
 * signals, and `portable.test.ts` skips it there by name. Add one once `npm run test:windows` passes with it.
 */
export const PORTABLE = [
  ...[
    'windows/',
    'docs',
    'build-record',
    'check-imports',
    'i18n/',
    'link/chat-state',
    'support/model-server/',
  ],
  ...['config/banya', 'config/encoding', 'config/front-matter', 'config/settings', 'tools/edit/'],
  ...[
    'apply-patch',
    'encodings',
    'list-directory',
    'notebooks',
    'patch-file',
    'read-file',
    'search-files',
    'search-files-globs',
    'write-file',
  ].map((name) => `tools/${name}`),
  ...['error-meaning', 'history', 'streaming', 'switching', 'turn-reader', 'vendor-rules'].map(
    (name) => `providers/${name}`,
  ),
];

export const PORTABLE_GLOBS = PORTABLE.map((entry) => `tests/${entry.replace(/\/$/, '/*')}.test.ts`);
