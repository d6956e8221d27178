/**
 * Rewrites a JSON Schema into the dialect from which the library builds its grammars. That dialect requires
 * every property, has no `anyOf`, and reads a schema that it does not know as `null`.
 */
import { isRecord } from '../../platform/records.ts';
import type { Schema } from './library.ts';

/** Each optional property doubles the alternatives that are followed for every token. */
const MAX_OPTIONAL_PROPERTIES = 5;
const SCALARS = ['string', 'number', 'integer', 'boolean', 'null'];
const OPEN_OBJECT = { type: 'object', additionalProperties: true };
const ANYTHING = { oneOf: [{ type: SCALARS }, { type: 'array' }, OPEN_OBJECT] };

type Convert = (schema: unknown) => Schema;

function isScalar(value: unknown): boolean {
  return value === null || typeof value !== 'object';
}

function subsetsOf(names: readonly string[]): string[][] {
  return names.reduce<string[][]>((sets, name) => sets.flatMap((set) => [set, [...set, name]]), [[]]);
}

function convertObject(schema: Schema, convert: Convert): Schema {
  const required = Array.isArray(schema.required) ? schema.required : [];

  if (!isRecord(schema.properties)) {
    return { type: 'object', additionalProperties: convert(schema.additionalProperties) };
  }

  const properties = Object.entries(schema.properties).map(
    ([name, value]) => [name, convert(value)] as const,
  );
  const optional = Object.keys(schema.properties).filter((name) => !required.includes(name));
  const objectWith = (chosen: string[]): Schema => ({
    type: 'object',
    properties: Object.fromEntries(
      properties.filter(([name]) => required.includes(name) || chosen.includes(name)),
    ),
    ...(schema.additionalProperties ? { additionalProperties: convert(schema.additionalProperties) } : {}),
  });

  return optional.length > MAX_OPTIONAL_PROPERTIES
    ? { ...objectWith([]), ...OPEN_OBJECT }
    : { oneOf: subsetsOf(optional).map(objectWith) };
}

function convertType(type: unknown, schema: Schema, convert: Convert): Schema {
  if (type === 'object') {
    return convertObject(schema, convert);
  }

  if (type === 'array') {
    // Larger bounds are left to validation, as the grammar would spell out each repetition.
    return { type, items: convert(schema.items), minItems: Number(schema.minItems) > 0 ? 1 : 0 };
  }

  return SCALARS.some((scalar) => scalar === type) ? { type } : ANYTHING;
}

function convertShape(schema: Schema, convert: Convert): Schema {
  const choices = schema.anyOf ?? schema.oneOf;
  const values = 'const' in schema ? [schema.const] : schema.enum;

  if (Array.isArray(values) && values.length > 0 && values.every(isScalar)) {
    return { enum: values };
  }

  if (Array.isArray(choices) && choices.length > 0 && !schema.properties) {
    return { oneOf: choices.map(convert) };
  }

  if (Array.isArray(schema.type) && schema.type.length > 0) {
    return { oneOf: schema.type.map((type) => convertType(type, schema, convert)) };
  }

  return convertType(schema.type ?? (schema.properties && 'object'), schema, convert);
}

function follow(root: Schema, reference: string): unknown {
  const [start, ...steps] = reference.split('/');

  return start === '#'
    ? steps.reduce<unknown>((node, step) => (isRecord(node) ? node[step] : undefined), root)
    : undefined;
}

export function toGrammarSchema(root: Schema): Schema {
  const $defs: Record<string, Schema> = {};
  const names = new Map<Schema, string>();

  // Each subschema is defined once, so alternatives share it and a recursive one ends.
  function convert(given: unknown): Schema {
    const schema = isRecord(given) && typeof given.$ref === 'string' ? follow(root, given.$ref) : given;

    if (!isRecord(schema)) {
      return ANYTHING;
    }

    let name = names.get(schema);

    if (name === undefined) {
      name = `shape${names.size}`;
      names.set(schema, name);
      $defs[name] = convertShape(schema, convert);
    }

    return { $ref: `#/$defs/${name}` };
  }

  return { ...convertShape({ ...root, type: 'object' }, convert), $defs };
}
