/** Starts a headless browser with an empty profile, of which nothing outlives this process. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'puppeteer-core';
import { oneLine } from '../../platform/one-line.ts';
import type { Child } from '../../platform/programs.ts';
import { startSentinel } from '../../platform/watchdog.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import type { BrowserRuntime } from './runtime.ts';

const CLOSING_MS = 3000;

const FLAGS = [
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--disable-gpu',
  '--no-first-run',
];

/** If we are killed, the browser exits as its pipe closes, and this then removes the profile and its cookies. */
const REMOVE_PROFILE = 'read -r line; /bin/sleep 3; /bin/rm -rf "$0"';

export interface RunningBrowser {
  browser: Browser;
  close(): Promise<void>;
}

async function discard(profile: string, sentinel: Child | undefined): Promise<void> {
  await rm(profile, { recursive: true, force: true, maxRetries: 5 });
  sentinel?.kill('SIGKILL');
}

/** `flags` say how the browser reaches the network. */
export async function launch(
  { puppeteer, path, isShell, alternative }: BrowserRuntime,
  env: Environment,
  flags: readonly string[],
): Promise<RunningBrowser> {
  const profile = await mkdtemp(join(tmpdir(), 'banana-profile-'));
  const sentinel = startSentinel(REMOVE_PROFILE, [profile]);
  const killing = new AbortController();
  const browser = await puppeteer
    .launch({
      executablePath: path,
      headless: isShell ? 'shell' : true,
      // Chromium refuses to start as root with its sandbox on.
      args: [...FLAGS, ...flags, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])],
      ignoreDefaultArgs: ['--disable-popup-blocking'],
      downloadBehavior: { policy: 'deny' },
      userDataDir: profile,
      env,
      pipe: true,
      signal: killing.signal,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    })
    .catch(async (error: unknown) => {
      await discard(profile, sentinel);

      throw new Error(
        `The browser ${path} did not start (${oneLine(messageOf(error))}). The user can set browserPath, or ${alternative}.`,
      );
    });

  async function close(): Promise<void> {
    await Promise.race([browser.close().catch(() => {}), sleep(CLOSING_MS, undefined, { ref: false })]);
    killing.abort();
    await discard(profile, sentinel);
  }

  return { browser, close };
}
