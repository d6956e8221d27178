/** Reads the roles that users define, one Markdown file each. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { load } from 'js-yaml';
import * as z from 'zod/mini';
import { messageOf } from '../../protocol/errors.ts';
import { BUILT_IN_ROLES, type Role } from './roles.ts';

const MAX_FILE_BYTES = 100_000;
const MAX_DESCRIPTION_CHARACTERS = 200;

/** Claude Code's names, so that its agent files work unchanged. */
const TOOL_NAMES: Record<string, string> = {
  read: 'read_file',
  write: 'write_file',
  edit: 'patch_file',
  multiedit: 'patch_file',
  bash: 'execute_command',
  grep: 'search_files',
  glob: 'search_files',
  ls: 'list_directory',
  webfetch: 'fetch_url',
  task: 'delegate_task',
};
const CLAUDE_CODE_MODELS = ['inherit', 'sonnet', 'opus', 'haiku'];
const READING_TOOLS = ['read_file', 'search_files', 'list_directory', 'fetch_url'];

const text = z.nullish(z.string());
const fieldsSchema = z.object({
  name: text,
  description: text,
  model: text,
  tools: z.nullish(z.union([z.string(), z.array(z.string())])),
  readonly: z.nullish(z.boolean()),
});

function readRole(path: string): Role {
  if (statSync(path).size > MAX_FILE_BYTES) {
    throw new Error(`it is larger than ${MAX_FILE_BYTES} bytes`);
  }

  const [, head = '', body = ''] = new TextDecoder().decode(readFileSync(path)).split(/^---\s*$/m);
  const fields = head ? load(head) : {};
  const parsed = fieldsSchema.safeParse(fields);

  if (!parsed.success) {
    throw new Error(`"${parsed.error.issues[0]?.path.join('.')}" has a value of the wrong kind`);
  }

  if (body.trim() === '') {
    throw new Error('it has no instructions');
  }

  const { name, description, model, tools: listed, readonly } = parsed.data;
  const names = typeof listed === 'string' ? listed.split(/[\s,]+/).filter(Boolean) : listed;
  const tools = names?.map((tool) => TOOL_NAMES[tool.toLowerCase()] ?? tool);

  return {
    name: (name?.trim() || basename(path, extname(path))).toLowerCase(),
    description: (description ?? '').replace(/\s+/g, ' ').trim().slice(0, MAX_DESCRIPTION_CHARACTERS),
    instructions: body,
    readOnly: readonly ?? tools?.every((tool) => READING_TOOLS.includes(tool)) ?? false,
    model: model && !CLAUDE_CODE_MODELS.includes(model.toLowerCase()) ? model : undefined,
    tools,
  };
}

/** A role in a later folder replaces one of the same name, a built-in one too. */
export function readRoles(folders: readonly string[], warn: (text: string) => void): Role[] {
  const roles = new Map(BUILT_IN_ROLES.map((role) => [role.name, role]));

  function attempt(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      warn(`Skipped ${path}: ${messageOf(error).replace(/\.$/, '')}.`);
    }
  }

  function add(path: string): void {
    const role = readRole(path);

    roles.set(role.name, role);
  }

  for (const folder of folders) {
    attempt(folder, () => {
      for (const name of readdirSync(folder)
        .filter((each) => /\.md$/i.test(each))
        .sort()) {
        attempt(join(folder, name), () => add(join(folder, name)));
      }
    });
  }

  return [...roles.values()];
}
