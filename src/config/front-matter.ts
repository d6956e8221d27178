/** Markdown with optional YAML front matter, as people type it. */

import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { tryOr } from '../platform/fallback.ts';
import { isRecord } from '../platform/records.ts';

const OPENING = /^\s*---+[ \t]*\n/;
const CLOSING = /^(?:---+|\.\.\.)[ \t]*$/m;
const FIELD = /^([\w-]+)[ \t]*:(.*)$/s;
const BEFORE_FIELD = /\n(?=[\w-]+[ \t]*:)/;

export interface MarkdownDocument {
  /** By lower-case name. Every scalar is a string. Undefined when the text has no front matter. */
  fields: ReadonlyMap<string, unknown> | undefined;
  body: string;
}

function mappingIn(yaml: string): Record<string, unknown> | undefined {
  const value = tryOr(() => load(yaml, { schema: FAILSAFE_SCHEMA }), undefined);

  return isRecord(value) ? value : undefined;
}

/** Prose is seldom quoted, so a value that YAML refuses, such as one with a colon, stands as it was typed. */
function typedFields(yaml: string): [string, unknown][] {
  const [, margin = ''] = /^([ \t]*)\w/m.exec(yaml) ?? [];
  const pieces = `\n${yaml}`.replaceAll(`\n${margin}`, '\n').replace(/^#.*$/gm, '').split(BEFORE_FIELD);

  if (/[^\P{Cc}\n\t]/u.test(yaml)) {
    throw new Error('its front matter has control characters, such as colour codes');
  }

  return pieces
    .filter((piece) => piece.trim() !== '')
    .map((piece) => {
      const [, name, value = ''] = FIELD.exec(piece.trim()) ?? [];

      if (name === undefined) {
        throw new Error(
          `its front matter has a line that is not "key: value": ${piece.trim().split('\n')[0]}`,
        );
      }

      const spaced = value.replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length));

      return [name, mappingIn(`value: ${spaced}`)?.value ?? value.trim().replace(/^[>|][+-]?\n/, '')];
    });
}

function fieldsOf(yaml: string): Map<string, unknown> {
  const mapping = mappingIn(yaml);
  const fields = new Map<string, unknown>();

  for (const [name, value] of mapping ? Object.entries(mapping) : typedFields(yaml)) {
    if (fields.has(name.toLowerCase())) {
      throw new Error(`its front matter has "${name}" twice`);
    }

    fields.set(name.toLowerCase(), value);
  }

  return fields;
}

/** Throws an error whose message is a clause about the file, such as "its front matter has…". */
export function readFrontMatter(source: string): MarkdownDocument {
  const text = source.replace(/\r\n?/g, '\n');
  const opening = OPENING.exec(text);

  if (!opening) {
    return { fields: undefined, body: text.trim() };
  }

  const rest = text.slice(opening[0].length);
  const closing = CLOSING.exec(rest);

  if (!closing) {
    throw new Error('its front matter has no closing --- line');
  }

  return {
    fields: fieldsOf(rest.slice(0, closing.index)),
    body: rest.slice(closing.index + closing[0].length).trim(),
  };
}

/** A field as one line of text, which is empty when the field is missing. */
export function textField({ fields }: MarkdownDocument, name: string): string {
  const value = fields?.get(name) ?? '';

  if (typeof value !== 'string') {
    throw new Error(`its "${name}" is not plain text; put it in quotes`);
  }

  return value.replace(/\s+/g, ' ').trim();
}
