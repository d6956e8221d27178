/** Reads banya-cli's own files. They are never written to. */

import { join } from 'node:path';
import { load, YAMLException } from 'js-yaml';
import * as z from 'zod/mini';
import { isRecord } from '../platform/records.ts';
import { MODES, type Mode, THEMES, type ThemeName } from '../protocol/chat.ts';
import { BananaError, messageOf } from '../protocol/errors.ts';
import { parseAsTyped, withPlainSpaces } from './as-typed.ts';
import type { HelperModel } from './helper-settings.ts';
import { requirementOf } from './json-document.ts';
import { readJsonFile, readSettingsText } from './json-file.ts';
import { problemOf } from './rules.ts';

/** What Banya's `shell.auto_approve` lets run, where the file lists nothing else. */
const LOW_RISK_COMMANDS = ['ls', 'cat', 'head', 'tail', 'wc', 'pwd', 'whoami', 'date', 'echo'];

/** YAML reads an unquoted port or version as a number. */
const text = z.optional(z.pipe(z.union([z.string(), z.number()]), z.transform(String)));
const list = z.optional(z.array(z.string()));

/** Older YAML also has `yes`, `no`, `on` and `off`. */
const flag = z.optional(z.union([z.boolean(), z.stringbool()]));

const configSchema = z.object({
  prompt_mode: z.optional(z.enum(MODES)),
  llm_server: z.optional(z.object({ url: text, api_key: text, model: text, target_port: text })),
  subagent: z.optional(z.object({ provider: text, model: text, api_key: text, endpoint: text })),
  language: text,
  ui: z.optional(
    z.object({ theme: z.optional(z.enum(THEMES)), show_tokens: flag, max_width: z.optional(z.int()) }),
  ),
  shell: z.optional(z.object({ auto_approve: flag, allowed_commands: list, blocked_commands: list })),
});

export interface BanyaSettings {
  path: string;
  mode?: Mode;
  language?: string;
  theme?: ThemeName;
  showTokens?: boolean;
  maxWidth?: number;
  server: { baseUrl?: string; apiKey?: string; model?: string; targetPort?: string };
  subagent: HelperModel;
  allow: string[];
  deny: string[];
  keysPath: string;
  /** By preset id. */
  keys: Record<string, string | undefined>;
}

/** Banya writes an unset value as an empty string, and its keys ignore case. */
function tidy(value: unknown): unknown {
  if (!isRecord(value)) {
    return value;
  }

  const entries = Object.entries(value).filter(([, item]) => item !== null && item !== '');

  return Object.fromEntries(entries.map(([key, item]) => [key.toLowerCase(), tidy(item)]));
}

function readConfig(path: string): z.infer<typeof configSchema> {
  const source = withPlainSpaces(readSettingsText(path) ?? '');
  let value: unknown;

  try {
    value = /^\s*[^\s#]/m.test(source) ? tidy(load(source)) : undefined;
  } catch (error) {
    // The library's own message quotes the file, which may hold a key.
    const [line, cause] =
      error instanceof YAMLException ? [(error.mark?.line ?? 0) + 1, error.reason] : [1, messageOf(error)];

    throw new BananaError('config', `${path}:${line}: not valid YAML (${cause}).`);
  }

  const result = parseAsTyped(configSchema, value ?? {});

  if (!result.success) {
    const [issue] = result.error.issues;

    throw new BananaError(
      'config',
      `${path}: "${issue?.path.join('.') || 'the file'}" ${requirementOf(issue)}.`,
    );
  }

  return result.data;
}

export async function readBanyaSettings(directory: string): Promise<BanyaSettings> {
  const path = join(directory, 'config.yaml');
  const keysPath = join(directory, 'keys.json');
  const { prompt_mode, language, llm_server: server = {}, subagent = {}, ui, shell = {} } = readConfig(path);
  const allow = shell.auto_approve ? (shell.allowed_commands ?? LOW_RISK_COMMANDS) : [];
  const problem = allow.map((rule) => problemOf(rule, 'allow')).find(Boolean);

  if (problem) {
    throw new BananaError('config', `${path}: ${problem}.`);
  }

  return {
    path,
    mode: prompt_mode,
    language,
    theme: ui?.theme,
    showTokens: ui?.show_tokens,
    maxWidth: ui?.max_width || undefined,
    server: {
      baseUrl: server.url,
      apiKey: server.api_key,
      model: server.model,
      targetPort: server.target_port,
    },
    subagent: {
      provider: subagent.provider,
      model: subagent.model,
      endpoint: subagent.endpoint,
      apiKey: subagent.api_key,
    },
    allow,
    // Banya's list also holds pieces of shell, such as a fork bomb.
    deny: (shell.blocked_commands ?? []).map((rule) => (problemOf(rule, 'deny') ? `text:${rule}` : rule)),
    keysPath,
    keys: (await readJsonFile(keysPath))?.parse(z.record(z.string(), z.optional(z.string()))) ?? {},
  };
}
