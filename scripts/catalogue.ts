/**
 * Regenerates the model catalogue from the model data of @earendil-works/pi-ai (MIT), by Mario Zechner and
 * its contributors. Usage: `npm run catalogue [version]`.
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EFFORTS, type ModelInfo, type Rates } from '../src/protocol/models.ts';

const SOURCE = '@earendil-works/pi-ai';
const OUTPUT = new URL('../src/providers/catalogue/models.json', import.meta.url);

/** Our provider ids, and the source's file for each. */
const FILES = {
  claude: 'anthropic',
  openai: 'openai',
  chatgpt: 'openai-codex',
  gemini: 'google',
  mistral: 'mistral',
  deepseek: 'deepseek',
  kimi: 'moonshotai',
};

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

function infoOf(provider: string, model: SourceModel): ModelInfo {
  const { cost, thinkingLevelMap: levels } = model;
  const tiers = cost.tiers?.map((tier) => ({ above: tier.inputTokensAbove, ...ratesOf(tier) }));

  // A subscription is not billed by the token, and a price of 0 may only mean that the source has none.
  const isPriced = provider !== 'chatgpt' && cost.input > 0;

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

  // One line a model keeps a regeneration's diff readable.
  const sections = Object.entries(FILES).map(([provider, file]) => {
    const byApi: Record<string, Record<string, SourceModel>> = JSON.parse(
      read(`dist/providers/data/${file}.json`),
    );
    const lines = Object.values(byApi)
      .flatMap((models) => Object.values(models))
      .filter((model) => model.type === 'chat')
      .map((model) => `      "${model.id}": ${JSON.stringify(infoOf(provider, model))}`);

    return `    "${provider}": {\n${lines.join(',\n')}\n    }`;
  });
  const source = `${SOURCE} ${JSON.parse(read('package.json')).version} (MIT)`;

  writeFileSync(OUTPUT, `{\n  "source": "${source}",\n  "providers": {\n${sections.join(',\n')}\n  }\n}\n`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
