/** Holds the rules of docs/architecture.md on who may import whom. It counts types and lazy imports too. */
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';

const { dirname, join } = posix;

/** From the top down. Those in one row do not know each other. */
const LAYERS = [
  ['loader'],
  ['main.ts', 'library.ts'],
  ['cli'],
  ['frontends'],
  ['link'],
  ['features'],
  ['engine'],
  ['tools'],
  ['agent'],
  ['permissions'],
  ['workspace', 'providers', 'config'],
  ['remote'],
  ['platform'],
  ['protocol'],
  ['i18n', 'markdown.d.ts'],
];

/** All that a front end may see, so that it works as well against an engine in another process. */
const FOR_FRONT_ENDS = ['frontends', 'link', 'remote', 'platform', 'protocol', 'i18n'];

const IMPORT = /(?:\bfrom |\bimport\(\s*|^import )'(\.[^']*\.tsx?)'/gm;

/** By path from `src/`, the paths that each file imports. */
export type Imports = Map<string, string[]>;

function readImports(root: string): Imports {
  const paths = ['src', 'phone'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.tsx?$/.test(name))
      .map((name) => join(folder, name.replaceAll('\\', '/'))),
  );
  const fromSource = (path: string): string => posix.relative('src', path);

  return new Map(
    paths.map((path) => [
      fromSource(path),
      [...readFileSync(join(root, path), 'utf8').matchAll(IMPORT)].map(([, to = '']) =>
        fromSource(join(dirname(path), to)),
      ),
    ]),
  );
}

function objectionTo(from: string, to: string): string | undefined {
  const [own = '', ownFeature] = from.replace(/^\.\.\/phone/, 'frontends').split('/');
  const [other = '', feature, ...rest] = to.replace(/^\.\.\/phone/, 'frontends').split('/');
  const layerOf = (folder: string): number => LAYERS.findIndex((row) => row.includes(folder));

  if (layerOf(own) < 0) {
    return `${own} is in no layer`;
  }

  if (own !== other && layerOf(other) <= layerOf(own)) {
    return 'imports point down the layers';
  }

  if (own === 'frontends' && !FOR_FRONT_ENDS.includes(other)) {
    return 'a front end sees only Client';
  }

  const isInside = own === 'features' && ownFeature === feature;

  return other === 'features' && rest.length > 0 && !isInside && rest.join('/') !== 'index.ts'
    ? 'a feature is used only through its index.ts'
    : undefined;
}

/** One circle for each import that closes one, among the groups into which `groupOf` puts the files. */
function circlesOf(imports: Imports, groupOf: (path: string) => string): string[] {
  const links = new Map<string, Map<string, string>>();
  const done = new Set<string>();
  const circles: string[] = [];

  for (const [from, targets] of imports) {
    for (const to of targets.filter((target) => groupOf(target) !== groupOf(from))) {
      links.set(groupOf(from), (links.get(groupOf(from)) ?? new Map()).set(groupOf(to), `${from} > ${to}`));
    }
  }

  function walk(trail: string[], steps: string[]): void {
    const group = trail.at(-1) ?? '';

    for (const [next, step] of links.get(group) ?? []) {
      if (trail.includes(next)) {
        circles.push(`A circle: ${[...steps.slice(trail.indexOf(next)), step].join(', ')}`);
      } else if (!done.has(next)) {
        walk([...trail, next], [...steps, step]);
      }
    }

    done.add(group);
  }

  for (const group of links.keys()) {
    if (!done.has(group)) {
      walk([group], []);
    }
  }

  return circles;
}

export function problemsOf(imports: Imports): string[] {
  const misplaced = [...imports].flatMap(([from, targets]) =>
    targets.flatMap((to) => {
      const objection = objectionTo(from, to);

      return objection ? `${from} imports ${to}, but ${objection}.` : [];
    }),
  );
  const source: Imports = new Map([...imports].filter(([path]) => !path.startsWith('..')));
  const featureOf = (path: string): string =>
    path
      .split('/')
      .slice(0, path.startsWith('features/') ? 2 : undefined)
      .join('/');

  return [
    ...new Set([
      ...misplaced,
      ...circlesOf(imports, featureOf),
      ...circlesOf(imports, (path) => path),
      ...circlesOf(source, dirname),
    ]),
  ];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const problems = problemsOf(readImports(fileURLToPath(new URL('..', import.meta.url))));

  process.stderr.write(problems.map((problem) => `${problem}\n`).join(''));
  process.exitCode = problems.length > 0 ? 1 : 0;
}
