import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { fetchUrl, html, startSite } from '../../support/site.ts';
import { callInChat } from './calls.ts';

test.each([
  ['browserPath is /no/chrome, which is not a program', '/no/chrome', {}],
  ['npm is not on PATH. Install it, or turn off usePuppeteerFetch', '/bin/sh', {}],
  [
    'npm could not install Puppeteer (offline)',
    '/bin/sh',
    { npm: '#!/bin/sh\necho npm error offline >&2; exit 1' },
  ],
])('without a working browser, the model is told "%s" each time', async (message, browserPath, programs) => {
  const site = await startSite({ '/': html('<p>Page</p>') });
  const PATH = temporaryDirectory();

  writeFiles(PATH, programs);

  for (const name of Object.keys(programs)) {
    chmodSync(join(PATH, name), 0o755);
  }

  const { results } = await callInChat(
    [fetchUrl(site.url), fetchUrl(site.url)],
    { usePuppeteerFetch: true, browserPath },
    { yolo: true, env: { PATH } },
  );

  expect(results).toEqual([expect.stringContaining(message), expect.stringContaining(message)]);
});
