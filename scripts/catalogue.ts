/**
 * Regenerates the model catalogue from the model data of @earendil-works/pi-ai (MIT), by Mario Zechner and
 * its contributors. Usage: `npm run catalogue [version]`.
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EFFORTS, type ModelInfo, type Rates } from '../src/protocol/models.ts';
import { SOURCES, type Source } from '../src/providers/catalogue/sources.ts';

const SOURCE = '@earendil-works/pi-ai';
const OUTPUT = new URL('../src/providers/catalogue/models.json', import.meta.url);

interface SourceModel {
  id: string;
  type: string;
  reasoning: boolean;
  input: string[];
  contextWindow: number;
  maxTokens: number;
  thinkingLevelMap?: Record<string, string | null>;
  cost: Required<Rates> & { tiers?: (Required<Rates> & { inputTokensAbove: number })[] };
}

/** The source writes 0 for a rate that does not exist. */
function ratesOf({ input, output, cacheRead, cacheWrite }: Required<Rates>): Rates {
  return { input, output, cacheRead: cacheRead || undefined, cacheWrite: cacheWrite || undefined };
}

function infoOf({ isSubscription }: Source, model: SourceModel): ModelInfo {
  const { cost, thinkingLevelMap: levels } = model;
  const tiers = cost.tiers?.map((tier) => ({ above: tier.inputTokensAbove, ...ratesOf(tier) }));

  // A price of 0 may only mean that the source has none.
  const isPriced = !isSubscription && cost.input > 0;

  return {
    contextWindow: model.contextWindow,
    maxOutput: model.maxTokens,
    images: model.input.includes('image'),
    reasoning: model.reasoning,
    efforts: model.reasoning ? EFFORTS.filter((effort) => takesEffort(levels, effort)) : [],
    price: isPriced ? { ...ratesOf(cost), tiers } : undefined,
  };
}

/** In the source, `null` rules a level out, and a level that is not listed exists only up to `high`. */
function takesEffort(levels: SourceModel['thinkingLevelMap'], effort: string): boolean {
  const level = levels?.[effort];

  if (level === undefined) {
    return levels !== undefined && effort !== 'xhigh' && effort !== 'max';
  }

  return level?.toLowerCase() === effort;
}

const folder = mkdtempSync(join(tmpdir(), 'banana-catalogue-'));

try {
  const run = (command: string, ...args: string[]): string =>
    execFileSync(command, args, { cwd: folder, encoding: 'utf8' });
  const read = (path: string): string => readFileSync(join(folder, 'package', path), 'utf8');

  run('tar', 'xzf', run('npm', 'pack', '--silent', `${SOURCE}@${process.argv[2] ?? 'latest'}`).trim());

  const bundled = Object.entries(SOURCES).filter(([, { pi }]) => pi);
  // One line a model keeps a regeneration's diff readable.
  const sections = bundled.map(([provider, origin]) => {
    const lines = (origin.pi ?? [])
      .flatMap((file) =>
        Object.values<Record<string, SourceModel>>(JSON.parse(read(`dist/providers/data/${file}.json`))),
      )
      .flatMap((models) => Object.values(models))
      .filter((model) => model.type === 'chat' && (origin.bundles?.test(model.id) ?? true))
      .map((model) => `      "${model.id}": ${JSON.stringify(infoOf(origin, model))}`);

    return `    "${provider}": {\n${lines.join(',\n')}\n    }`;
  });
  const source = `${SOURCE} ${JSON.parse(read('package.json')).version} (MIT)`;
  const date = new Date().toISOString().slice(0, 10);

  writeFileSync(
    OUTPUT,
    `{\n  "source": "${source}",\n  "date": "${date}",\n  "providers": {\n${sections.join(',\n')}\n  }\n}\n`,
  );
} finally {
  rmSync(folder, { recursive: true, force: true });
}
