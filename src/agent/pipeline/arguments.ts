/** Holds a call's arguments against the schema that the model was shown, so that none is dropped. */

import { visit } from 'jsonc-parser/lib/esm/main.js';
import { tryOr } from '../../platform/fallback.ts';
import { isRecord } from '../../platform/records.ts';

/** Models add these to say why they call. They ask for nothing. */
const REMARKS = ['description', 'explanation', 'justification', 'reasoning', 'thought'];

export interface Fitted {
  value: unknown;
  /** A sentence for each argument that the tool does not have. */
  problems: string[];
}

/** Models often send a list or an object as JSON in a string, and a list of one as the item itself. */
function inShape(value: unknown, { type, items }: Record<string, unknown>): unknown {
  const mayBeJson = typeof value === 'string' && (type === 'array' || type === 'object');
  const given: unknown = mayBeJson ? tryOr(() => JSON.parse(value), value) : value;
  const isItem = isRecord(given) || (typeof given === 'string' && isRecord(items) && items.type === 'string');

  return type === 'array' && isItem ? [given] : given;
}

/** Banana's own tools take nothing that they do not list. An outside tool is handed whatever its schema allows. */
export function fitArguments(value: unknown, schema: unknown, isOwn: boolean, path: string[] = []): Fitted {
  if (!isRecord(schema)) {
    return { value, problems: [] };
  }

  const given = inShape(value, schema);
  const fit = (key: string, item: unknown, within: unknown): Fitted =>
    fitArguments(item, within, isOwn, [...path, key]);

  if (Array.isArray(given)) {
    const items = given.map((item, index) => fit(String(index), item, schema.items));

    return { value: items.map((item) => item.value), problems: items.flatMap((item) => item.problems) };
  }

  if (!isRecord(given) || !isRecord(schema.properties)) {
    return { value: given, problems: [] };
  }

  const { properties } = schema;
  const names = Object.keys(properties);
  const isClosed = isOwn
    ? !schema.additionalProperties
    : schema.additionalProperties === false && !schema.patternProperties;
  const entries: [string, unknown][] = [];
  const problems: string[] = [];

  for (const [key, item] of Object.entries(given)) {
    if (!isClosed || names.includes(key)) {
      const fitted = fit(key, item, names.includes(key) ? properties[key] : undefined);

      entries.push([key, fitted.value]);
      problems.push(...fitted.problems);
    } else if (item !== null && !(REMARKS.includes(key) && typeof item === 'string')) {
      const known = names.length > 0 ? `they are ${names.join(', ')}` : 'there are none';

      problems.push(`\`${[...path, key].join('.')}\` is not a parameter (${known})`);
    }
  }

  return { value: Object.fromEntries(entries), problems };
}

/** A name that one object of this JSON text gives two different values. Parsing would keep only the last. */
export function repeatedName(json: string): string | undefined {
  const objects: Map<string, unknown>[] = [];
  let property: string | undefined;
  let repeated: string | undefined;

  function take(value: unknown): void {
    const seen = objects.at(-1);

    if (seen && property !== undefined) {
      repeated ??= seen.has(property) && seen.get(property) !== value ? property : undefined;
      seen.set(property, value);
    }

    property = undefined;
  }

  visit(json, {
    onObjectProperty(name): void {
      property = name;
    },
    onObjectBegin(): void {
      take({});
      objects.push(new Map());
    },
    onObjectEnd: (): void => void objects.pop(),
    onArrayBegin: (): void => take([]),
    onLiteralValue: take,
  });

  return repeated;
}
