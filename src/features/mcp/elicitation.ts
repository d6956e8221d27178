/** Puts a server's form to the user, one field at a time. */
import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import * as z from 'zod/mini';
import type { Say } from '../../i18n/language.ts';
import { type Ask, aboutWork, type Option } from '../../protocol/questions.ts';

type Value = NonNullable<ElicitResult['content']>[string];

const titled = z.optional(z.array(z.object({ const: z.string(), title: z.string() })));
const choices = { enum: z.optional(z.array(z.string())), oneOf: titled, anyOf: titled };
const fieldSchema = z.object({
  type: z.string(),
  title: z.optional(z.string()),
  description: z.optional(z.string()),
  default: z.optional(z.unknown()),
  ...choices,
  items: z.optional(z.object(choices)),
});

type Field = z.infer<typeof fieldSchema>;

interface ElicitContext {
  name: string;
  say: Say;
  asker(): Ask | undefined;
}

function optionsOf(field: Field, say: Say): Option[] | undefined {
  const { enum: values, oneOf, anyOf } = field.items ?? field;

  if (field.type === 'boolean') {
    return [
      { value: 'false', label: say('No') },
      { value: 'true', label: say('Yes') },
    ];
  }

  return (
    values?.map((value) => ({ value, label: value })) ??
    (oneOf ?? anyOf)?.map((choice) => ({ value: choice.const, label: choice.title }))
  );
}

/** Null when the user backs out, and undefined for an optional field that is left blank. */
async function askField(
  ask: Ask,
  say: Say,
  title: string,
  field: Field,
  isRequired: boolean,
): Promise<Value | null | undefined> {
  const options = optionsOf(field, say);
  const isDefault = ({ value }: Option): boolean => [field.default].flat().map(String).includes(value);

  if (options && field.type === 'array') {
    return ask({
      kind: 'checklist',
      title,
      options: options.map((each) => ({ ...each, checked: isDefault(each) })),
    });
  }

  if (options) {
    const sorted = options.toSorted((first, second) => Number(isDefault(second)) - Number(isDefault(first)));
    const chosen = await ask({ kind: 'select', title, options: sorted });

    return chosen !== null && field.type === 'boolean' ? chosen === 'true' : chosen;
  }

  const text = await ask({ kind: 'text', title, initial: field.default?.toString() });

  if (text === null || (text.trim() === '' && !isRequired)) {
    return text === null ? null : undefined;
  }

  if (field.type === 'string') {
    return text;
  }

  const isValid = (field.type === 'integer' ? Number.isInteger : Number.isFinite)(Number(text));

  return isValid && text.trim() !== '' ? Number(text) : askField(ask, say, title, field, isRequired);
}

export async function elicit(
  params: ElicitRequestParams,
  { name, say, asker }: ElicitContext,
): Promise<ElicitResult> {
  const person = asker();
  const ask = person && aboutWork(person);

  if (!ask || params.mode === 'url') {
    return { action: 'decline' };
  }

  const { properties, required = [] } = params.requestedSchema;
  const content: Record<string, Value> = {};
  const agreed = await ask({
    kind: 'confirm',
    title: say('The MCP server {0} has a question. Answer it?', name),
    details: params.message,
  });

  if (!agreed) {
    return { action: agreed === null ? 'cancel' : 'decline' };
  }

  for (const [key, property] of Object.entries(properties)) {
    const field = fieldSchema.parse(property);
    const title = [field.title ?? key, field.description].filter(Boolean).join(': ');
    const value = await askField(ask, say, title, field, required.includes(key));

    if (value === null) {
      return { action: 'cancel' };
    }

    if (value !== undefined) {
      content[key] = value;
    }
  }

  return { action: 'accept', content };
}
