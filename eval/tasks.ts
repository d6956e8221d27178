/** Reads the task files. docs/evaluation.md describes their format. */
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from 'js-yaml';
import * as z from 'zod/mini';
import { BananaError } from '../src/protocol/errors.ts';

const FOLDER = fileURLToPath(new URL('tasks', import.meta.url));

const testLines = z.pipe(
  z.string(),
  z.transform((text) => text.trim().split(/\r?\n/)),
);

const taskSchema = z.strictObject({
  language: z.enum(['typescript', 'python']),
  prompt: z.string(),
  crlf: z.optional(z.boolean()),
  files: z.record(z.string(), z.string()),
  imports: z.string(),
  visible: testLines,
  hidden: testLines,
  solution: z.array(z.strictObject({ path: z.string(), find: z.optional(z.string()), put: z.string() })),
});

export type Task = z.infer<typeof taskSchema> & { name: string };

/** The tasks whose names hold any of `parts`, or all of them, from the easiest. */
export function loadTasks(parts: string[] = []): Task[] {
  const names = readdirSync(FOLDER)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => basename(file, '.yaml'))
    .sort();
  const stray = parts.find((part) => !names.some((name) => name.includes(part)));

  if (stray !== undefined) {
    throw new BananaError('config', `No task's name holds "${stray}". Choose from: ${names.join(', ')}.`);
  }

  return names
    .filter((name) => parts.length === 0 || parts.some((part) => name.includes(part)))
    .map((name) => ({ name, ...taskSchema.parse(load(readFileSync(join(FOLDER, `${name}.yaml`), 'utf8'))) }));
}
