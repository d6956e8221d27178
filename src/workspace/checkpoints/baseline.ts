/** The last snapshot of the last turn, kept so that the next turn reads only what has changed. */
import { readFileSync } from 'node:fs';
import { hashOf } from '../../platform/files.ts';
import type { Lender } from './borrowing.ts';
import { enterScope, reachOf, type Scope } from './ignore-rules.ts';
import { isIgnoreFile, type Name } from './names.ts';
import { readSecrets } from './secrets.ts';
import { takeSnapshot, type Watching } from './snapshot.ts';
import type { Seen, Snapshot } from './state.ts';
import type { Store } from './store.ts';
import { TooManyFiles } from './survey.ts';

export const BASELINE_FILE = 'baseline.json';

export interface Baseline {
  scope?: Scope;
  /** Stands for the rules by which its files were found ignored or protected. */
  rules?: string;
  files: Snapshot['files'];
}

/** A damaged one is as good as none. */
export function readBaseline(store: Store, ...parts: string[]): Baseline {
  const saved = store.read<Omit<Baseline, 'files'> & { files: [Name, Seen][] }>(...parts);

  return { ...saved, files: new Map(saved?.files) };
}

/** It holds no protected file's content, so each turn saves those anew. Call it under the store's lock. */
export function saveBaseline(store: Store, { scope, rules, files }: Baseline): void {
  const secrets = readSecrets(store);
  const kept = [...files].map(([name, seen]) =>
    seen.entry && secrets.has(seen.entry.blob)
      ? [name, { stamp: '', isIgnored: seen.isIgnored }]
      : [name, seen],
  );

  store.write({ scope, rules, files: kept }, BASELINE_FILE);
}

function rulesOf(store: Store, { top }: Scope, { files }: Snapshot): string {
  const stamps = [...files.keys()].filter(isIgnoreFile).map((name) => name + files.get(name)?.stamp);
  const inherited = readFileSync(store.path('git', 'info', 'exclude'), 'utf8');

  return hashOf(Buffer.from(JSON.stringify([top, inherited, store.protection, stamps.sort()])));
}

/** A turn's first snapshot, the only one that follows new rules. `written` is what its file tools wrote. */
export async function takeFirstSnapshot(
  store: Store,
  baseline: Baseline,
  written: readonly Name[],
  lender: Lender,
  watching: Watching,
): Promise<{ scope: Scope; rules: string; snapshot: Snapshot }> {
  async function reaching(top: string): ReturnType<typeof takeFirstSnapshot> {
    const scope = await enterScope(store, top, baseline.scope);
    const request = {
      ...watching,
      top,
      lender,
      forced: new Set([...scope.tracked.names, ...written]),
      startsTurn: true,
    };
    const snapshot = await takeSnapshot(store, { ...request, previous: lender.renew(baseline.files) });
    const rules = rulesOf(store, scope, snapshot);

    return baseline.files.size === 0 || rules === baseline.rules
      ? { scope, rules, snapshot }
      : {
          scope,
          rules,
          snapshot: await takeSnapshot(store, { ...request, previous: snapshot.files, hasNewRules: true }),
        };
  }

  const top = await reachOf(store);

  return reaching(top).catch((error: unknown) =>
    error instanceof TooManyFiles && top !== store.root ? reaching(store.root) : Promise.reject(error),
  );
}
