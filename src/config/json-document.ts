/** JSON as people write it: comments and trailing commas pass, and each fault has a file and line. */
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser/lib/esm/main.js';
import type * as z from 'zod/mini';
import { BananaError } from '../protocol/errors.ts';
import { parseAsTyped } from './as-typed.ts';

const MAX_NESTING = 64;

export type KeyPath = (string | number)[];

export class JsonDocument {
  private readonly tree: Node | undefined;

  /** Throws unless the text is one well-formed object, or blank. */
  constructor(
    private readonly path: string,
    private readonly text: string,
  ) {
    const errors: ParseError[] = [];

    try {
      this.tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    } catch {
      throw this.faultAt(0, `the file is nested deeper than ${MAX_NESTING} levels`);
    }

    const [error] = errors;

    if (error) {
      const cause = printParseErrorCode(error.error).replace(/(?<=[a-z])(?=[A-Z])/g, ' ');

      throw this.faultAt(error.offset, `not valid JSON (${cause.toLowerCase()})${hintFor(text, error)}`);
    }

    if (this.tree && this.tree.type !== 'object') {
      throw this.faultAt(this.tree.offset, 'the file must hold one JSON object');
    }

    this.refuseRepeatedKeys(this.tree, 0);
  }

  /** A key set to `null` counts as unset. */
  parse<Value>(schema: z.ZodMiniType<Value>): Value {
    const json = JSON.stringify(this.tree ? getNodeValue(this.tree) : {});
    const result = parseAsTyped(
      schema,
      JSON.parse(json, (_key, value) => value ?? undefined),
    );

    if (result.success) {
      return result.data;
    }

    const [issue] = result.error.issues;
    const keyPath = (issue?.path ?? []).filter((key) => typeof key !== 'symbol');

    throw this.fault(keyPath, `"${keyPath.join('.')}" ${requirementOf(issue)}`);
  }

  keysAt(keyPath: KeyPath): string[] {
    const node = this.nodeAt(keyPath);

    return node?.type === 'object' ? (node.children ?? []).map(keyOf) : [];
  }

  /** `file:line` of a key. */
  placeOf(keyPath: KeyPath): string {
    return this.placeAt(this.offsetOf(keyPath));
  }

  fault(keyPath: KeyPath, problem: string): BananaError {
    return this.faultAt(this.offsetOf(keyPath), problem);
  }

  private nodeAt(keyPath: KeyPath): Node | undefined {
    return this.tree && findNodeAtLocation(this.tree, keyPath);
  }

  private offsetOf(keyPath: KeyPath): number {
    const node = this.nodeAt(keyPath);

    return (node?.parent?.type === 'property' ? node.parent : node)?.offset ?? 0;
  }

  private placeAt(offset: number): string {
    return `${this.path}:${this.text.slice(0, offset).split('\n').length}`;
  }

  private faultAt(offset: number, problem: string): BananaError {
    return new BananaError('config', `${this.placeAt(offset)}: ${problem}. The file was left as it is.`);
  }

  /** A parser would keep one of the two, and the other might hold deny rules. */
  private refuseRepeatedKeys(node: Node | undefined, depth: number): void {
    if (node && depth > MAX_NESTING) {
      throw this.faultAt(node.offset, `the file is nested deeper than ${MAX_NESTING} levels`);
    }

    const seen = new Set<string>();

    for (const child of node?.children ?? []) {
      if (child.type !== 'property') {
        this.refuseRepeatedKeys(child, depth + 1);
        continue;
      }

      if (seen.has(keyOf(child))) {
        throw this.faultAt(child.offset, `"${keyOf(child)}" appears twice; merge the two`);
      }

      seen.add(keyOf(child));
      this.refuseRepeatedKeys(child.children?.[1], depth + 1);
    }
  }
}

/** Says what an "invalid symbol" is, where that is known. A bare word is never quoted: it may be a key. */
function hintFor(text: string, { offset, length }: ParseError): string {
  const symbol = text.slice(offset, offset + length);

  if (text.includes('\0')) {
    return '; save the file as UTF-8';
  }

  if (symbol.startsWith('```')) {
    return "; remove Markdown's ``` lines";
  }

  if (/^[\u00a0\u3000]/.test(symbol)) {
    return '; replace the no-break or wide spaces with plain ones';
  }

  return /^([‘’“”']|\p{L})/u.test(symbol)
    ? '; a value must be a number, true, false, or text in straight double quotes'
    : '';
}

function keyOf(property: Node): string {
  return property.children?.[0]?.value;
}

export function requirementOf(issue: z.core.$ZodIssue | undefined): string {
  switch (issue?.code) {
    case 'invalid_type':
      return `must be of type ${issue.expected === 'record' ? 'object' : issue.expected}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'too_small':
      return issue.origin === 'string'
        ? 'must not be empty'
        : `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
    case 'invalid_format':
      return issue.message.startsWith('Expected')
        ? issue.message.replace('Expected', 'must be')
        : 'is not well formed';
    default:
      return 'has a value that it cannot take';
  }
}
