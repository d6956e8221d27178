/** The ends of pairings, kept on disk until their relay has them. */
import { mkdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryJson, tryOr } from '../../platform/fallback.ts';
import { readIfPresent, statusOf, writeAtomically } from '../../platform/files.ts';
import { namesIn } from '../../platform/paths.ts';
import { deliverFarewell, type Farewell, farewellOf } from '../../remote/farewell.ts';
import type { Pairing } from '../../remote/pairing.ts';
import { PAIRING_LIFETIME_MS } from '../../remote/relay/limits.ts';
import { farewellFolder } from './farewell-folder.ts';
import type { LinkSetting } from './link.ts';
import { socketOptionsFor } from './network.ts';

/** Tries until `signal` aborts. Resolves to whether the relay has it. */
async function deliver(
  { directories, options }: LinkSetting,
  path: string,
  signal: AbortSignal,
): Promise<boolean> {
  const farewell = tryJson<Farewell>(readIfPresent(path) ?? '');
  const isStale = Date.now() - (statusOf(path)?.mtimeMs ?? 0) > PAIRING_LIFETIME_MS;

  if (farewell && !isStale) {
    const done = new AbortController();
    const until = AbortSignal.any([signal, done.signal]);
    const socketOptions = await socketOptionsFor(farewell.relayUrl, options.host.env, until);

    if (!(await deliverFarewell(farewell, signal, socketOptions).finally(() => done.abort()))) {
      return false;
    }
  }

  rmSync(path, { force: true });
  tryOr(() => rmdirSync(farewellFolder(directories)), undefined);

  return true;
}

/** Saves the farewell, and tries to deliver it. */
export async function bidFarewell(
  setting: LinkSetting,
  pairing: Pairing,
  signal: AbortSignal,
): Promise<boolean> {
  const path = join(farewellFolder(setting.directories), `${encodeURIComponent(pairing.id)}.json`);
  const farewell = await farewellOf(pairing, 'machine');

  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomically(path, JSON.stringify(farewell));

  return deliver(setting, path, signal).catch(() => false);
}

export async function deliverSaved(setting: LinkSetting, signal: AbortSignal): Promise<void> {
  const folder = farewellFolder(setting.directories);
  const names = namesIn(folder).filter((name) => name.endsWith('.json'));

  await Promise.allSettled(names.map((name) => deliver(setting, join(folder, name), signal)));
}
