/** `memory.json`: the facts that every chat is told. */
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { type ParseError, parse } from 'jsonc-parser/lib/esm/main.js';
import * as z from 'zod/mini';
import { concealKeys, standInWithin } from '../../agent/secrets/concealment.ts';
import { readSettingsText } from '../../config/json-file.ts';
import { BananaError } from '../../protocol/errors.ts';

const MAX_FACTS = 500;
const MAX_FACT_CHARACTERS = 500;
const ID_BYTES = 4;
const MAX_PROJECT_KILOBYTES = 256;

const memoriesSchema = z.array(
  z.looseObject({ id: z.string(), fact: z.string(), createdAt: z.optional(z.string()) }),
);

export type Memory = z.infer<typeof memoriesSchema>[number];

export interface MemoryFile {
  path: string;
  /** The user's keys, which no fact may hold. */
  keys(): Promise<readonly string[]>;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

export function listMemories({ path }: MemoryFile): Memory[] {
  const text = readSettingsText(path) ?? '';
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const { data } = memoriesSchema.safeParse(value ?? []);
  const [error] = errors;

  if (error || !data) {
    const problem = error
      ? `:${text.slice(0, error.offset).split('\n').length} is not valid JSON`
      : ' must hold a list of records, each with an "id" and a "fact"';

    throw new BananaError('config', `${path}${problem}. Mend it to use memory; it was left as it is.`);
  }

  return data;
}

/** `change` edits the list as it is under the lock, so no other process's update is lost. */
async function update<Result>(file: MemoryFile, change: (memories: Memory[]) => Result): Promise<Result> {
  const { rewriteFile } = await import('../../config/save.ts');
  const results: Result[] = [];

  await rewriteFile(file.path, () => {
    const memories = listMemories(file);

    results.push(change(memories));

    return `${JSON.stringify(memories, null, 2)}\n`;
  });

  return results[0] as Result;
}

/** Why a fact may not be saved, if it may not. */
export function objectionTo(fact: string, keys: readonly string[]): string | undefined {
  if (fact === '' || fact.length > MAX_FACT_CHARACTERS) {
    return `A fact must have some text, and at most ${MAX_FACT_CHARACTERS} characters.`;
  }

  return standInWithin(concealKeys(fact, keys))
    ? 'That holds a key or a password, so it was not saved. Say where the secret is kept instead.'
    : undefined;
}

/** A fact that is already there, in any letter case, is not added again. */
export async function addMemory(file: MemoryFile, text: string): Promise<{ memory: Memory; isNew: boolean }> {
  const fact = oneLine(text);
  const objection = objectionTo(fact, await file.keys());

  if (objection) {
    throw new BananaError('invalid_input', objection);
  }

  return update(file, (memories) => {
    const known = memories.find((memory) => oneLine(memory.fact).toLowerCase() === fact.toLowerCase());
    const memory = known ?? {
      id: randomBytes(ID_BYTES).toString('hex'),
      fact,
      createdAt: new Date().toISOString(),
    };

    if (!known && memories.push(memory) > MAX_FACTS) {
      throw new BananaError('too_large', `Memory is full, at ${MAX_FACTS} facts. Delete some first.`);
    }

    return { memory, isNew: !known };
  });
}

export function deleteMemory(file: MemoryFile, id: string): Promise<Memory> {
  return update(file, (memories) => {
    const memory = memories.find((each) => each.id.toLowerCase() === id.trim().toLowerCase());

    if (!memory) {
      throw new BananaError('not_found', `No fact has the id "${id}". List the facts to see their ids.`);
    }

    memories.splice(memories.indexOf(memory), 1);

    return memory;
  });
}

/** One line for each fact, fit for a model or a screen. */
export async function memoryLines(file: MemoryFile): Promise<string[]> {
  const keys = await file.keys();

  return listMemories(file).map(({ id, fact }) => concealKeys(oneLine(`[${id}] ${fact}`), keys));
}

/** A project's file may be anyone's. Its facts have no ids, since no tool or command changes them. */
export async function projectMemoryLines(file: MemoryFile): Promise<string[]> {
  const stats = statSync(file.path);

  if (!stats.isFile() || stats.size > MAX_PROJECT_KILOBYTES * 1024) {
    throw new BananaError(
      'too_large',
      `${file.path} was not read: it must be a file of at most ${MAX_PROJECT_KILOBYTES} KB.`,
    );
  }

  const keys = await file.keys();

  return listMemories(file).map(({ fact }) => concealKeys(oneLine(fact), keys));
}
