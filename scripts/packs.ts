/**
 * esbuild gives a module its own chunk for each set of lazy imports that reach it, so a start would load over a
 * hundred small ones. The chunks that a start needs are also joined into a few packs, which the loader prefers.
 */
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { build, type Metafile, type OutputFile, type Plugin } from 'esbuild';
import { COMMON, chunkOf } from './bundle.ts';

const HASH_LENGTH = 12;

/** Every start loads this one. */
const MAIN = 'src/main.ts';

/** What a start loads at one moment. Chunks that the same stages reach share a pack, so none brings in more. */
const STAGES = [
  ['src/frontends/tui/main.ts'],
  ['src/frontends/run/main.ts'],
  ['src/features/index.ts', 'src/features/review/service.ts', 'src/features/situation/git-sections.ts'],
  ['src/providers/wires/chat-completions.ts'],
  ['src/providers/wires/anthropic.ts'],
];

/** What most first turns load besides, as the starts of paths. Bytecode is thrice its source, so nothing else has it. */
const FIRST_TURN = [
  'src/agent/',
  'src/cli/run-log.ts',
  'src/engine/models/billing.ts',
  'src/features/background/listing.ts',
  'src/features/situation/branch.ts',
  'src/features/skills/skills.ts',
  'src/frontends/print/',
  'src/frontends/tui/conversation/',
  'src/permissions/command-policy.ts',
  'src/permissions/shell/',
  'src/providers/wires/',
  'src/workspace/checkpoints/',
  'src/workspace/processes/',
];

export interface Pack {
  name: string;
  members: string[];
  /** An ES module. Its `chunks` holds, for each member, a function that gives that chunk's exports. */
  text: string;
}

type Outputs = Map<string, Metafile['outputs'][string]>;

function outputsOf(metafile: Metafile): Outputs {
  return new Map(Object.entries(metafile.outputs).map(([path, output]) => [basename(path), output]));
}

function reachedFrom(chunk: string, outputs: Outputs, reached = new Set<string>()): Set<string> {
  if (!reached.has(chunk)) {
    reached.add(chunk);

    for (const { path, kind, external } of outputs.get(chunk)?.imports ?? []) {
      if (kind === 'import-statement' && !external) {
        reachedFrom(basename(path), outputs, reached);
      }
    }
  }

  return reached;
}

/** What a chunk imports is reached by all that reach the chunk, so the groups form no cycle. */
function groupsOf(metafile: Metafile, outputs: Outputs): string[][] {
  const main = reachedFrom(chunkOf(metafile, MAIN), outputs);
  const stages = STAGES.map(
    (sources) => new Set(sources.flatMap((source) => [...reachedFrom(chunkOf(metafile, source), outputs)])),
  );
  const groups = new Map<string, string[]>();

  for (const chunk of new Set([main, ...stages].flatMap((chunks) => [...chunks]))) {
    const key = main.has(chunk) ? MAIN : stages.map((stage) => stage.has(chunk)).join();

    groups.set(key, [...(groups.get(key) ?? []), chunk]);
  }

  return [...groups.values()].filter((members) => members.length > 1);
}

function entryOf(members: string[], outputs: Outputs): string {
  const imports = members.map((chunk, index) => `import * as chunk${index} from './${chunk}';`);
  const rows = members.map((chunk, index) => {
    const names = outputs.get(chunk)?.exports ?? [];

    return `'./${chunk}': () => ({ ${names.map((name) => `get ${name}() { return chunk${index}.${name}; }`)} })`;
  });

  return `${imports.join('\n')}\nexport const chunks = { ${rows} };`;
}

async function join(members: string[], outputs: Outputs, texts: Map<string, string>): Promise<Pack> {
  const onlyMembers: Plugin = {
    name: 'only-members',
    setup(bundler): void {
      bundler.onResolve({ filter: /^/ }, ({ path, kind }) =>
        kind === 'import-statement' && members.includes(basename(path))
          ? { path: basename(path), namespace: 'member' }
          : { path, external: true },
      );
      bundler.onLoad({ filter: /^/, namespace: 'member' }, ({ path }) => ({ contents: texts.get(path) }));
    },
  };
  const { outputFiles } = await build({
    ...COMMON,
    stdin: { contents: entryOf(members, outputs) },
    format: 'esm',
    plugins: [onlyMembers],
  });
  const text = outputFiles[0]?.text ?? '';
  const hash = createHash('sha256').update(text).digest('hex').slice(0, HASH_LENGTH);

  return { name: `pack-${hash}.js`, members, text };
}

export function packsOf(metafile: Metafile, files: OutputFile[]): Promise<Pack[]> {
  const outputs = outputsOf(metafile);
  const texts = new Map(files.map(({ path, text }) => [basename(path), text]));

  return Promise.all(groupsOf(metafile, outputs).map((members) => join(members, outputs, texts)));
}

/** The chunks that a start, or most first turns, load. */
export function startChunksOf(metafile: Metafile): Set<string> {
  const outputs = outputsOf(metafile);
  const reached = new Set<string>();

  for (const start of [MAIN, ...STAGES.flat(), ...FIRST_TURN]) {
    const entries = [...outputs].filter(([, { entryPoint }]) => entryPoint?.startsWith(start));

    if (entries.length === 0) {
      throw new Error(`Nothing at ${start} is imported lazily any more. Update scripts/packs.ts.`);
    }

    for (const [chunk] of entries) {
      reachedFrom(chunk, outputs, reached);
    }
  }

  return reached;
}
