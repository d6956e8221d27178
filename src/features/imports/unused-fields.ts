/** The fields of other agents' Markdown files that have no effect here. Only `/import` looks for them. */

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readFrontMatter } from '../../config/front-matter.ts';
import { tryOr } from '../../platform/fallback.ts';
import { isDirectory } from '../../platform/paths.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import type { Definitions } from './findings.ts';

const OF_PROMPTS = ['allowed-tools', 'disallowed-tools', 'arguments', 'model', 'context', 'hooks'];
const OF_AGENTS = ['hooks', 'mcpServers', 'skills', 'memory', 'isolation', 'maxTurns'];

function filesOf({ kind, path }: Definitions): string[] {
  if (kind === 'skills') {
    return ['.', ...readdirSync(path)].map((name) => join(path, name, 'SKILL.md'));
  }

  return isDirectory(path)
    ? readdirSync(path, { recursive: true, encoding: 'utf8' })
        .filter((name) => /\.md$/i.test(name))
        .map((name) => join(path, name))
    : [path];
}

/** A file that cannot be read is reported by its own loader. */
export function unusedFields(definitions: Definitions): string[] {
  const found = tryOr(() => filesOf(definitions), []).map((path) =>
    tryOr(() => readFrontMatter(readTextFile(path)?.text ?? '').fields, undefined),
  );

  return (definitions.kind === 'agents' ? OF_AGENTS : OF_PROMPTS).filter((name) =>
    found.some((fields) => fields?.has(name.toLowerCase())),
  );
}
