/** Checks what a caller passes, since plain JavaScript has no compiler to catch a misspelt `sandbox`. */
import { isRecord } from '../../platform/records.ts';
import { MODES } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Engine, EngineOptions, SendOptions } from './api.ts';

interface Rule {
  wanted: string;
  fits(value: unknown): boolean;
}

type Rules<Options> = Record<keyof NonNullable<Options>, Rule>;

function isImage(value: unknown): boolean {
  return isRecord(value) && typeof value.mimeType === 'string' && typeof value.base64 === 'string';
}

const TEXT: Rule = { wanted: 'a string', fits: (value) => typeof value === 'string' };
const SWITCH: Rule = { wanted: 'true or false', fits: (value) => typeof value === 'boolean' };
const CALLBACK: Rule = { wanted: 'a function', fits: (value) => typeof value === 'function' };

export const ENGINE_RULES: Rules<EngineOptions> = {
  workspace: TEXT,
  provider: TEXT,
  model: TEXT,
  baseUrl: TEXT,
  apiKey: TEXT,
  mode: { wanted: `one of ${MODES.join(', ')}`, fits: (value) => MODES.some((mode) => mode === value) },
  yolo: SWITCH,
  sandbox: SWITCH,
  trust: SWITCH,
  maxCost: { wanted: 'a number above 0', fits: (value) => typeof value === 'number' && value > 0 },
  check: TEXT,
  prove: SWITCH,
  mcpServers: {
    wanted: 'an object of servers by name',
    fits: (value) => isRecord(value) && Object.values(value).every(isRecord),
  },
  env: {
    wanted: 'an object of strings',
    fits: (value) => isRecord(value) && Object.values(value).every((text) => TEXT.fits(text ?? '')),
  },
  approve: CALLBACK,
  onNotice: CALLBACK,
};

export const OPEN_RULES: Rules<Parameters<Engine['openChat']>[0]> = { resume: TEXT };

export const SEND_RULES: Rules<SendOptions> = {
  images: {
    wanted: 'an array of { mimeType, base64 }',
    fits: (value) => Array.isArray(value) && value.every(isImage),
  },
  signal: { wanted: 'an AbortSignal', fits: (value) => value instanceof AbortSignal },
  onEvent: CALLBACK,
};

/** The error never holds a value, which may be a key. */
export function checkOptions(method: string, options: unknown, rules: Record<string, Rule>): void {
  if (!isRecord(options)) {
    throw new BananaError('config', `The options of ${method} must be an object.`);
  }

  for (const [name, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;

    if (!rule) {
      const known = Object.keys(rules).join(', ');

      throw new BananaError('config', `${method} has no option "${name}". It has: ${known}.`);
    }

    if (value !== undefined && !rule.fits(value)) {
      throw new BananaError('config', `The option "${name}" of ${method} must be ${rule.wanted}.`);
    }
  }
}
