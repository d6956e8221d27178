/** Turns a `glob` argument, as models write one, into ripgrep's flags. */

import { withSlashes } from '../../platform/windows/names.ts';
import { type RipgrepPlace, requireFinished, runRipgrep } from './ripgrep.ts';

/** A separator inside braces or brackets belongs to the glob. */
const LIST_ITEM = /(?:\{[^}]*\}|\[[^\]]*\]|[^,;|])+/g;
const ANY_SPACE = '{ ,\u00a0,\u202f}';

export interface GlobFilter {
  flags: string[];
  /** The files that no ignore file excludes, where the flags alone would let others in. */
  allowed?: Set<string>;
}

/** `*.js,*.ts`, `*.js *.ts`, `*.js,ts` and `*.(js|ts)` all mean two globs. */
function globsIn(argument: string): string[] {
  const braced = argument
    .replace(/\.@?\((\w+(?:\|\w+)+)\)/g, (_, choices: string) => `.{${choices.replaceAll('|', ',')}}`)
    .replace(/\{[^}]*\}/g, (choices) => choices.replace(/\s*,\s*/g, ','));
  const items = (braced.match(LIST_ITEM) ?? [])
    .map((item) => item.trim())
    .flatMap((item) => (item.split(/\s+/).every((word) => word.includes('*')) ? item.split(/\s+/) : item))
    .filter(Boolean);
  const stem = /^(.*\*)\.\w+$/.exec(items[0] ?? '')?.[1];
  const extensions = items.flatMap((item) => {
    const extension = (stem ? /^\.?(\w+)$/ : /^\.(\w+)$/).exec(item)?.[1];

    return extension ? `${stem ?? '*'}.${extension}` : [];
  });

  // The whole is kept too, since a file's name may hold a comma.
  return [...items, ...extensions, ...(braced.startsWith('!') ? [] : [braced])];
}

/** A name may be composed or decomposed on disk, and have a space that cannot be typed. */
function spellingsOf(glob: string): string[] {
  const spaced = glob.replace(/\[[^\]]*\]|\\?\p{Zs}/gu, (found) =>
    found.startsWith('[') ? found : ANY_SPACE,
  );

  return [spaced.normalize('NFC'), spaced.normalize('NFD')];
}

/**
 * Ripgrep's `--glob` overrides ignore files. A file type does not, but it knows only file names, so a glob
 * with a directory in it needs a first pass to learn which files are not ignored.
 */
export async function filterOf(
  argument: string | undefined,
  folder: string,
  place: RipgrepPlace,
): Promise<GlobFilter> {
  const globs = [...new Set(globsIn(withSlashes(argument ?? '')).flatMap(spellingsOf))].filter(Boolean);
  const names = globs.map((glob) => glob.replace(/^\*\*\//, ''));

  if (globs.length === 0) {
    return { flags: [] };
  }

  if (!names.some((name) => /[/:]|^!/.test(name))) {
    return { flags: [...names.map((name) => `--type-add=wanted:${name}`), '--type=wanted'] };
  }

  const flagsOf = (glob: string): string[] => {
    const sign = glob.startsWith('!') ? '!' : '';
    const path = glob.slice(sign.length).replace(/^\.\//, '');
    // Models write the glob from the workspace root, or from `/`, as often as from the directory.
    const above = [folder, withSlashes(place.cwd)].filter((start) => path.startsWith(`${start}/`));

    return [path, ...above.map((start) => path.slice(start.length))].map((each) => `--glob=${sign}${each}`);
  };
  // The last glob that matches decides, so exclusions go last.
  const ordered = globs.toSorted(
    (first, second) => Number(first.startsWith('!')) - Number(second.startsWith('!')),
  );
  const allowed = new Set<string>();

  requireFinished(await runRipgrep(place, ['--files'], (file) => allowed.add(file)));

  return { flags: ordered.flatMap(flagsOf), allowed };
}
