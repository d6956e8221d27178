/**
 * How often the receipt flags a real change, and how many seeded weakenings it catches.
 *
 *   npx tsx bench/weakened/main.ts tuning|held-out [--list]
 *
 * It needs npm, pip, go, cargo, mvn, tar and unzip. `--list` prints every flag and every seed that was missed.
 */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type ChangedFile, findWeakenings } from '../../src/features/weakened/find.ts';
import { sayInEnglish } from '../../src/i18n/language.ts';
import { download } from './download.ts';
import { FALSE_ALARMS } from './labels.ts';
import { SETS } from './releases.ts';
import { seedsOf } from './seeds.ts';

const [setName = '', option] = process.argv.slice(2);
const releases = SETS[setName];
const list = (line: string): unknown => option === '--list' && console.log(line);
const share = (part: number, whole: number): string =>
  `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;

if (!releases) {
  throw new Error(`Name a set: ${Object.keys(SETS).join(' or ')}.`);
}

function pathsIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .sort();
}

function textAt(folder: string, path: string): string | undefined {
  return existsSync(join(folder, path)) ? readFileSync(join(folder, path), 'utf8') : undefined;
}

function changed(path: string, before: string | undefined, after: string | undefined): ChangedFile[] {
  return before === after ? [] : [{ path, read: async (side) => (side === 'before' ? before : after) }];
}

const totals = { changes: 0, touching: 0, flagged: 0, flags: 0, falselyFlagged: 0, falseFlags: 0 };
const seeded = new Map<string, { caught: number; all: number }>();
const times: number[] = [];

for (const [registry, name, versionList] of releases) {
  const versions = versionList.split(' ');
  const folders = versions.map((version) => download(registry, name, version));

  for (const [index, after] of folders.slice(1).entries()) {
    const before = folders[index] ?? '';
    const title = `${name} ${versions[index + 1]}`;
    const files = [...new Set([...pathsIn(before), ...pathsIn(after)])].flatMap((path) =>
      changed(path, textAt(before, path), textAt(after, path)),
    );
    const start = performance.now();
    const flags = await findWeakenings(files, sayInEnglish);
    const lines = flags.map(({ path, line, reason }) => `${title} ${path}:${line ?? ''} ${reason}`);
    const wrong = lines.filter((line) => FALSE_ALARMS.some(([beginning]) => line.startsWith(beginning)));

    times.push(performance.now() - start);
    lines.forEach(list);
    totals.changes += 1;
    totals.touching += Number(files.some(({ path }) => /test.*\.([jt]s|py|go|rs|java)$/i.test(path)));
    totals.flagged += Number(flags.length > 0);
    totals.flags += flags.length;
    totals.falselyFlagged += Number(wrong.length > 0);
    totals.falseFlags += wrong.length;
  }

  const latest = folders.at(-1) ?? '';

  for (const { kind, path, line, before, after } of seedsOf(
    registry,
    pathsIn(latest),
    (path) => textAt(latest, path) ?? '',
  )) {
    const isCaught = (await findWeakenings(changed(path, before, after), sayInEnglish)).length > 0;

    for (const key of ['all', kind, registry]) {
      const { caught = 0, all = 0 } = seeded.get(key) ?? {};

      seeded.set(key, { caught: caught + Number(isCaught), all: all + 1 });
    }

    if (!isCaught) {
      list(`missed: ${kind} ${name} ${path}:${line} ${before.split('\n')[line - 1]?.trim()}`);
    }
  }
}

times.sort((first, second) => first - second);
console.log(`Changes that touch a test file: ${share(totals.touching, totals.changes)}`);
console.log(`Changes flagged at all: ${share(totals.flagged, totals.changes)}`);

if (setName === 'held-out') {
  console.log(`Changes with a false alarm: ${share(totals.falselyFlagged, totals.changes)}`);
  console.log(`Flags that are false alarms: ${share(totals.falseFlags, totals.flags)}`);
}

console.log(
  `Time for a change: median ${times[times.length >> 1]?.toFixed(0)} ms, most ${times.at(-1)?.toFixed(0)} ms`,
);

for (const [key, { caught, all }] of [...seeded].sort()) {
  console.log(`Seeds caught, ${key}: ${share(caught, all)}`);
}
