/** Recognises text that is nothing but calls to known tools, in the markup that open models are trained on. */

import { tryJson } from '../../platform/fallback.ts';
import type { ToolCallPart, ToolSpec } from '../../protocol/messages.ts';

export type TextCall = Pick<ToolCallPart, 'name' | 'arguments'>;

const FENCES = ['', '```', '```json', '```xml'];
const TAGS = ['<tool_call>', '<function=', '[TOOL_CALLS]'];
const KEYS = ['{"arguments":', '{"parameters":', '{"function":', '{"type":"function"', '{"tool_calls":'];

/** Every way in which such text begins, with its blank space removed. */
export function callOpenings(tools: readonly ToolSpec[]): string[] {
  const objects = [...KEYS, ...tools.map(({ name }) => `{"name":"${name}"`)];
  const openings = [...TAGS, ...objects, ...objects.map((opening) => `[${opening}`)];

  return tools.length > 0 ? FENCES.flatMap((fence) => openings.map((opening) => fence + opening)) : [];
}

/** An object with other keys is data that happens to have a name. */
function fromObject(value: unknown): TextCall | undefined {
  const outer = Object(value);
  const {
    name,
    arguments: given,
    parameters,
    type: _type,
    id: _id,
    ...others
  } = Object(outer.function ?? outer);
  const input = given ?? parameters;

  if (typeof name !== 'string' || input === undefined || Object.keys(others).length > 0) {
    return undefined;
  }

  return { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) };
}

function fromJson(text: string): (TextCall | undefined)[] {
  const value = tryJson(text) ?? text.split(/\n+/).map(tryJson);

  return [Object(value).tool_calls ?? value].flat().map(fromObject);
}

/** Markup has no types, so the tool's schema says which values are text. */
function parameterValue(text: string, schema: unknown): unknown {
  const { type, anyOf = [] } = Object(schema);
  const types = [type, anyOf.map((option: unknown) => Object(option).type)].flat();
  const value = text.replace(/^\r?\n/, '').replace(/\r?\n$/, '');

  return types.includes('string')
    ? value
    : (tryJson(value.replace(/^(True|False)$/, (word) => word.toLowerCase())) ?? value);
}

function fromMarkup(text: string, tools: readonly ToolSpec[]): TextCall | undefined {
  const [, name, inner] = /^<function=([\w.-]+)>(.*)<\/function>$/s.exec(text) ?? [];

  // Two calls with prose between them are examples, and not one call with an odd value.
  if (name === undefined || inner === undefined || /^<function=/m.test(inner)) {
    return undefined;
  }

  if (inner.trimStart().startsWith('{')) {
    return { name, arguments: inner.trim() };
  }

  const schemas = Object(tools.find((tool) => tool.name === name)?.parameters.properties);
  const entries: [string, unknown][] = [];

  for (const parameter of inner.trim() ? splitBetween(inner.trim(), '</parameter>', '<parameter=') : []) {
    const [, key, value] = /^<parameter=([^>\s]+)>(.*)<\/parameter>$/s.exec(parameter) ?? [];

    if (key === undefined || value === undefined) {
      return undefined;
    }

    entries.push([key, parameterValue(value, schemas[key])]);
  }

  return { name, arguments: JSON.stringify(Object.fromEntries(entries)) };
}

/** Splits only where one element ends and the next begins, so that a value may hold either tag. */
function splitBetween(text: string, close: string, open: string): string[] {
  return text.split(new RegExp(`(?<=${close})\\s*(?=${open})`));
}

function fromBody(text: string, tools: readonly ToolSpec[]): (TextCall | undefined)[] {
  return text.startsWith('<function=')
    ? splitBetween(text, '</function>', '<function=').map((markup) => fromMarkup(markup, tools))
    : fromJson(text);
}

function fromTagged(element: string, tools: readonly ToolSpec[]): (TextCall | undefined)[] {
  // The closing tag is often the stop sequence, and so missing.
  const body = element.replace(/^<tool_call>|<\/tool_call>$/g, '').trim();
  const name = /^\[?\s*\{\s*"name":\s*"([\w.-]+)"/.exec(body)?.[1];

  // A call that is plainly meant but malformed goes on as it is, so that the model is told what is wrong.
  if (
    name &&
    element.endsWith('</tool_call>') &&
    !body.includes('</tool_call>') &&
    tryJson(body) === undefined
  ) {
    return [{ name, arguments: body }];
  }

  return fromBody(body, tools);
}

/** Empty unless the whole of `text` is calls, and each is to one of `tools`. */
export function callsInText(text: string, tools: readonly ToolSpec[]): TextCall[] {
  const whole = text.trim();
  const bare = (/^```(?:json|xml)?\r?\n(.*)```$/s.exec(whole)?.[1] ?? whole).trim();
  const calls = bare.startsWith('<tool_call>')
    ? splitBetween(bare, '</tool_call>', '<tool_call>').flatMap((element) => fromTagged(element, tools))
    : fromBody(bare.replace(/^\[TOOL_CALLS]/, ''), tools);

  return calls.every((call): call is TextCall => tools.some(({ name }) => name === call?.name)) ? calls : [];
}

/** A model that never closes its reasoning leaves its calls at the end of it. */
export function callsAfterReasoning(reasoning: string, tools: readonly ToolSpec[]): TextCall[] {
  const start = reasoning.search(/^<tool_call>/m);

  return start >= 0 ? callsInText(reasoning.slice(start), tools) : [];
}
