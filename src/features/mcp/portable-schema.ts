/** The part of JSON Schema that every wire format takes. One refused schema would fail the whole request. */
import * as z from 'zod/mini';

const typeName = z.enum(['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']);
const BOUNDS = [
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'minItems', 'maxItems'],
];

const nested: z.ZodMiniType = z.lazy(() => nodeSchema);

const nodeSchema = z
  .partial(
    z.strictObject({
      ...Object.fromEntries(BOUNDS.map((name) => [name, z.number()])),
      type: z.union([typeName, z.array(typeName)]),
      title: z.string(),
      description: z.string(),
      format: z.string(),
      default: z.unknown(),
      examples: z.array(z.unknown()),
      enum: z.array(z.unknown()).check(z.minLength(1)),
      uniqueItems: z.boolean(),
      items: nested,
      anyOf: z.array(nested).check(z.minLength(1)),
      properties: z.record(z.string().check(z.regex(/^[\w.-]{1,64}$/)), nested),
      required: z.array(z.string()),
      additionalProperties: z.union([z.boolean(), nested]),
    }),
  )
  .check(
    z.refine(({ type, items }) => ![type].flat().includes('array') || items !== undefined),
    z.refine(({ type, anyOf }) => type === undefined || anyOf === undefined),
    z.refine(({ required = [], properties = {} }) => required.every((name) => name in properties)),
  );

export function isPortable(parameters: Record<string, unknown>): boolean {
  return nodeSchema.safeParse(parameters).success;
}
