/** Reads the roles that users define, one Markdown file each. */

import { basename, extname } from 'node:path';
import { readFrontMatter, textField } from '../../config/front-matter.ts';
import { READING_TOOLS, toolsCalled, URL_TOOL } from '../../config/tool-names.ts';
import { pathsIn } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { DefinitionFolder } from '../../workspace/definitions/definition-folders.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import { BUILT_IN_ROLES, type Role } from './tool.ts';

const MAX_DESCRIPTION_CHARACTERS = 200;

const CLAUDE_CODE_MODELS = ['inherit', 'sonnet', 'opus', 'haiku'];

function readRole(path: string, { project }: DefinitionFolder): Role {
  const document = readFrontMatter(readTextFile(path, project)?.text ?? '');
  const model = textField(document, 'model');
  const names = `${document.fields?.get('tools') ?? ''}`.split(/[\s,]+/).filter(Boolean);
  const tools = names.length > 0 ? names.map((tool) => toolsCalled(tool)[0] ?? tool) : undefined;
  const onlyReads = tools?.every((tool) => [...READING_TOOLS, URL_TOOL].includes(tool)) ?? false;

  if (document.body === '') {
    throw new Error('it has no instructions');
  }

  return {
    name: (textField(document, 'name') || basename(path, extname(path))).toLowerCase(),
    description: textField(document, 'description').slice(0, MAX_DESCRIPTION_CHARACTERS),
    instructions: document.body,
    readOnly: onlyReads || /^(true|yes)$/i.test(textField(document, 'readonly')),
    model: model && !CLAUDE_CODE_MODELS.includes(model.toLowerCase()) ? model : undefined,
    tools,
  };
}

/** A role in an earlier folder replaces one of the same name, a built-in one too. */
export function readRoles(folders: readonly DefinitionFolder[], warn: (text: string) => void): Role[] {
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
      for (const path of pathsIn(folder.path)
        .sort()
        .filter((each) => /\.md$/i.test(each))) {
        attempt(path, () => {
          const role = readRole(path, folder);

          roles.set(role.name, role);
        });
      }
    });
  }

  return [...roles.values()];
}
