/** Reads the roles that users define, one Markdown file each. */

import { basename, dirname, extname } from 'node:path';
import { readFrontMatter, textField } from '../../config/front-matter.ts';
import { wildcardPattern } from '../../config/rule-words.ts';
import { OWN_TOOLS, READING_TOOLS, toolsCalled, URL_TOOL } from '../../config/tool-names.ts';
import { isDirectory, pathsIn } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { ServerStatus } from '../../protocol/mcp.ts';
import { type DefinitionFolder, withVariables } from '../../workspace/definitions/definition-folders.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import { BUILT_IN_ROLES, type Role } from './tool.ts';

const MAX_DESCRIPTION_CHARACTERS = 200;
const MAX_DEPTH = 4;

const CLAUDE_CODE_MODELS = ['inherit', 'sonnet', 'opus', 'haiku'];

/** A list of tools, as ours are called. What narrows one in brackets is left to the permission rules. */
function toolsIn(field: unknown, servers: readonly ServerStatus[], count: number): string[] | undefined {
  const names = `${field ?? ''}`
    .replace(/\([^)]*\)/g, '')
    .split(/[\s,]+/)
    .filter(Boolean);

  function ofServers(name: string): string[] {
    const pattern = wildcardPattern([name, `${name}__*`]);

    return servers
      .flatMap((server) =>
        server.tools
          .filter((tool) => pattern.test(`mcp__${server.name}__${tool}`))
          .flatMap((tool) => [tool, `${server.name}_${tool}`]),
      )
      .filter((tool) => !OWN_TOOLS.includes(tool));
  }

  return names.length === 0 || names.includes('*')
    ? undefined
    : names.flatMap((name) => {
        const ours = name.startsWith('mcp__') ? ofServers(name) : toolsCalled(name).slice(0, count);

        return ours.length > 0 ? ours : name;
      });
}

/** Undefined for another agent's file that is no role, or is denied. */
function readRole(
  path: string,
  source: DefinitionFolder,
  servers: readonly ServerStatus[],
): Role | undefined {
  const { project, foreign } = source;
  const document = readFrontMatter(readTextFile(path, project)?.text ?? '');
  const name =
    `${foreign?.prefix ?? ''}${textField(document, 'name') || basename(path, extname(path))}`.toLowerCase();
  const model = textField(document, 'model');
  // Claude Code's names of models mean nothing to another provider.
  const isOurModel = foreign
    ? model.includes('/')
    : model !== '' && !CLAUDE_CODE_MODELS.includes(model.toLowerCase());
  const tools = toolsIn(document.fields?.get('tools'), servers, 1);
  const onlyReads = tools?.every((tool) => [...READING_TOOLS, URL_TOOL].includes(tool)) ?? false;

  if (foreign && (!document.fields || foreign.isDenied(name))) {
    return undefined;
  }

  if (document.body === '') {
    throw new Error('it has no instructions');
  }

  return {
    name,
    description: textField(document, 'description').slice(0, MAX_DESCRIPTION_CHARACTERS),
    instructions: withVariables(document.body, source, dirname(path)),
    readOnly:
      onlyReads ||
      /^(true|yes)$/i.test(textField(document, 'readonly')) ||
      textField(document, 'permissionmode') === 'plan',
    model: isOurModel ? model : undefined,
    tools,
    withheld: toolsIn(document.fields?.get('disallowedtools'), servers, Number.POSITIVE_INFINITY),
  };
}

/** Claude Code also looks in subfolders, and its plugins may name a single file. */
function filesOf({ path, foreign }: DefinitionFolder, depth = 1): string[] {
  if (foreign && !isDirectory(path)) {
    return [path];
  }

  return pathsIn(path)
    .sort()
    .flatMap((each) => (foreign && depth < MAX_DEPTH ? filesOf({ path: each, foreign }, depth + 1) : each));
}

/** A role in an earlier folder replaces one of the same name, a built-in one too. */
export function readRoles(
  folders: readonly DefinitionFolder[],
  servers: readonly ServerStatus[],
  warn: (text: string) => void,
): Role[] {
  const roles = new Map(BUILT_IN_ROLES.map((role) => [role.name, role]));

  function attempt(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      warn(`Skipped ${path}: ${messageOf(error).replace(/\.$/, '')}.`);
    }
  }

  for (const folder of folders.toReversed()) {
    attempt(folder.path, () => {
      for (const path of filesOf(folder).filter((each) => /\.md$/i.test(each))) {
        attempt(path, () => {
          const role = readRole(path, folder, servers);

          if (role) {
            roles.set(role.name, role);
          }
        });
      }
    });
  }

  return [...roles.values()];
}
