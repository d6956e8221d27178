/** What a model can do: from the user's settings, else the catalogue, else its id, so that a new model needs no new row. */
import { BananaError } from '../protocol/errors.ts';
import { EFFORTS, type Effort, type ModelInfo } from '../protocol/models.ts';
import { modelInfo } from './catalogue/catalogue.ts';
import type { Connection } from './provider.ts';

/** The levels that every model with an effort setting is likely to take. */
const BASIC_EFFORTS: readonly Effort[] = ['low', 'medium', 'high'];

const OPENAI_REASONING = /(^|\.)(gpt-([5-9]|\d\d)|o\d)(?!.*(instant|chat))/;
const GEMINI_REASONING = /gemini-(?!1\.|2\.0)/;

/** These have no call ids or thinking levels, and demand no signatures. */
export const BEFORE_GEMINI_3 = /gemini-[12]\./;

type Model = Pick<Connection, 'vendor' | 'model' | 'info' | 'effort'>;

export function abilitiesOf({ vendor, model, info }: Model): ModelInfo {
  // A subscription also serves older models, which are listed only under the API.
  const throughApi = vendor.login === 'codex' ? modelInfo('openai', model) : {};

  return { ...throughApi, ...modelInfo(vendor.keyOf ?? vendor.id, model), ...info };
}

/** For the Responses and Gemini formats, whose other models refuse any mention of reasoning. */
export function isReasoning(subject: Model): boolean {
  const pattern = subject.vendor.wire === 'gemini' ? GEMINI_REASONING : OPENAI_REASONING;

  return abilitiesOf(subject).reasoning ?? pattern.test(subject.model);
}

/** An id that is not Claude's gets version 0, and with it the plainest request. */
export function parseClaudeId(model: string): { family: string; version: number } {
  const [, family = '', major = 0, minor = 0] = /claude-([a-z]+)-(\d+)(?:[-.](\d)\b)?/.exec(model) ?? [];

  return { family, version: Number(`${major}.${minor}`) };
}

function claudeEfforts(model: string): readonly Effort[] {
  const { family, version } = parseClaudeId(model);

  if (version >= 4.7) {
    return EFFORTS;
  }

  if (version === 4.6) {
    return [...BASIC_EFFORTS, 'max'];
  }

  return family === 'opus' && version === 4.5 ? BASIC_EFFORTS : [];
}

function effortsOf(subject: Model): readonly Effort[] {
  const { vendor, model } = subject;
  const { efforts } = abilitiesOf(subject);
  const { nestedEffort, noEffortFor = [] } = vendor.quirks ?? {};

  switch (vendor.wire) {
    case 'anthropic':
      return efforts?.length ? efforts : claudeEfforts(model);
    case 'responses':
      return efforts ?? (isReasoning(subject) ? BASIC_EFFORTS : []);
    case 'gemini':
      if (!isReasoning(subject)) {
        return [];
      }

      return BEFORE_GEMINI_3.test(model) ? BASIC_EFFORTS : (efforts ?? BASIC_EFFORTS);
    case 'chat-completions':
      if (noEffortFor.some((prefix) => model.startsWith(prefix))) {
        return [];
      }

      return efforts ?? (nestedEffort ? [...BASIC_EFFORTS, 'xhigh'] : []);
    case 'ollama':
      return efforts ?? (model.includes('gpt-oss') ? BASIC_EFFORTS : []);
    case 'own':
      return efforts ?? EFFORTS;
  }
}

/** The model's highest level up to the one wanted, or else its lowest. Undefined when either has none. */
export function effortOf(subject: Model): Effort | undefined {
  const { effort } = subject;

  if (!effort) {
    return undefined;
  }

  const wanted = EFFORTS.find((level) => level === effort.trim().toLowerCase());
  const offered = effortsOf(subject);

  if (!wanted) {
    throw new BananaError(
      'invalid_input',
      `"${effort}" is not an effort level. Use one of ${EFFORTS.join(', ')}.`,
    );
  }

  return offered.findLast((level) => EFFORTS.indexOf(level) <= EFFORTS.indexOf(wanted)) ?? offered[0];
}
