/** The Chromium on `PATH`, kept off the network. */
import { spawnSync } from 'node:child_process';
import { chromium } from 'playwright-core';

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

export const PHONE_SCREEN = {
  viewport: { width: 390, height: 844 },
  isMobile: true,
  hasTouch: true,
};

export function findChromium() {
  return spawnSync('sh', ['-c', 'command -v chromium || command -v google-chrome'], {
    encoding: 'utf8',
  }).stdout.trim();
}

export function launchChromium() {
  const executablePath = findChromium();

  if (!executablePath) {
    throw new Error('Neither chromium nor google-chrome is on PATH.');
  }

  return chromium.launch({ executablePath, args: FLAGS });
}
