/** Finds the skills in their folders, and tells the model and the user of them. */

import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import { type Tool, type ToolOutput, withoutEffects } from '../../agent/tool.ts';
import { type MarkdownDocument, readFrontMatter, textField } from '../../config/front-matter.ts';
import type { Say } from '../../i18n/language.ts';
import { cutAt } from '../../platform/cut.ts';
import { isDirectory, isFile } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import { entriesNamed } from '../../workspace/definitions/any-case.ts';
import {
  type DefinitionFolder,
  type DefinitionPlaces,
  definitionFolders,
  projectFolders,
  withVariables,
} from '../../workspace/definitions/definition-folders.ts';
import { readTextFile } from '../../workspace/definitions/text-file.ts';
import description from './activate-skill.md';

const MAX_SKILLS = 200;
const MAX_NAME_CHARACTERS = 100;
const MAX_DESCRIPTION_CHARACTERS = 2000;
const MAX_INSTRUCTION_CHARACTERS = 100_000;
const INLINE_COMMANDS_NOTE = '\n\n[A command marked with ! stands for its output. Run it to get that.]';

export interface Skill {
  name: string;
  description: string;
  instructions: string;
  folder: string;
}

export interface SkillCatalogue {
  skills: Skill[];
  skipped: { path: string; reason: string }[];
}

function required(part: string, text: string, limit: number): string {
  if (text === '') {
    throw new Error(`it has no ${part}`);
  }

  if (text.length > limit) {
    throw new Error(`it has more than ${limit} characters of ${part}`);
  }

  return text;
}

/** Claude Code needs no front matter, and lets a skill be for the user's `/name` alone. */
function foreignSkill(
  folder: string,
  document: MarkdownDocument,
  source: DefinitionFolder,
): Skill | undefined {
  const name = `${source.foreign?.prefix}${textField(document, 'name') || basename(folder)}`;
  const [opening = ''] = document.body.replace(/^#+\s*/, '').split('\n\n', 1);
  const description = [
    textField(document, 'description') || opening.replace(/\s+/g, ' '),
    textField(document, 'when_to_use'),
  ];
  const body = required('instructions', document.body, MAX_INSTRUCTION_CHARACTERS);

  if (
    source.foreign?.isDenied(name) ||
    /^(true|yes)$/i.test(textField(document, 'disable-model-invocation'))
  ) {
    return undefined;
  }

  return {
    name: required('name', name, MAX_NAME_CHARACTERS),
    description: cutAt(description.join(' ').trim(), MAX_DESCRIPTION_CHARACTERS),
    instructions:
      withVariables(body, source, folder) + (/(^|\s)(!`|```!)/.test(body) ? INLINE_COMMANDS_NOTE : ''),
    folder,
  };
}

function readSkill(folder: string, source: DefinitionFolder): Skill | undefined {
  const names = isDirectory(folder) ? readdirSync(folder).sort() : [];
  const fileName = names.find((name) => name.toLowerCase() === 'skill.md');
  const file = fileName && readTextFile(join(folder, fileName), source.project);

  if (!file) {
    throw new Error('a skill is a folder that holds a SKILL.md');
  }

  const document = readFrontMatter(file.text);

  if (source.foreign) {
    return foreignSkill(folder, document, source);
  }

  if (!document.fields) {
    throw new Error('it does not start with front matter between --- lines');
  }

  return {
    name: required('name', textField(document, 'name'), MAX_NAME_CHARACTERS),
    description: required('description', textField(document, 'description'), MAX_DESCRIPTION_CHARACTERS),
    instructions: required('instructions', document.body, MAX_INSTRUCTION_CHARACTERS),
    folder,
  };
}

function isSame(first: string, second: string): boolean {
  return first.toLowerCase() === second.trim().toLowerCase();
}

function findSkill(skills: readonly Skill[], wanted: string): Skill | undefined {
  return (
    skills.find(({ name }) => isSame(name, wanted)) ??
    skills.find(({ folder }) => isSame(basename(folder), wanted))
  );
}

export function loadSkills(folders: readonly DefinitionFolder[]): SkillCatalogue {
  const { skills, skipped }: SkillCatalogue = { skills: [], skipped: [] };

  function attempt(path: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      skipped.push({ path, reason: messageOf(error) });
    }
  }

  function add(path: string, source: DefinitionFolder): void {
    if (skills.length === MAX_SKILLS) {
      throw new Error(`only ${MAX_SKILLS} skills are loaded`);
    }

    const skill = readSkill(path, source);
    const namesake = skills.find(({ name }) => isSame(name, skill?.name ?? ''));

    // One skill is often installed for several agents at once.
    if (!skill || (namesake && source.foreign)) {
      return;
    }

    if (namesake) {
      throw new Error(`${namesake.folder} has the same name`);
    }

    skills.push(skill);
  }

  for (const source of folders) {
    attempt(source.path, () => {
      if (source.foreign && isFile(join(source.path, 'SKILL.md'))) {
        return add(source.path, source);
      }

      const paths = readdirSync(source.path)
        .filter((name) => !name.startsWith('.'))
        .map((name) => join(source.path, name))
        .filter((path) =>
          source.foreign
            ? entriesNamed(path, 'SKILL.md').length > 0
            : isDirectory(path) || /(?<!readme)\.md$/i.test(path),
        );

      for (const path of paths.sort()) {
        attempt(path, () => add(path, source));
      }
    });
  }

  return { skills, skipped };
}

export function describeSkills(places: DefinitionPlaces, say: Say): string {
  const { skills, skipped } = loadSkills(definitionFolders('skills', places));
  const untrusted = projectFolders('skills', places).filter(({ isTrusted }) => !isTrusted);
  const none = say(
    'There are no skills in {0}. /skill-creator writes one.',
    join(places.configDirectory, 'skills'),
  );

  return [
    ...(skills.length === 0 ? [none] : skills.map(({ name, description }) => `${name}: ${description}`)),
    ...skipped.map(({ path, reason }) => say('Skipped {0}: {1}.', path, reason)),
    ...untrusted.map(({ path }) => say('Skipped {0}: this folder is not trusted.', path)),
  ].join('\n');
}

function activated({ name, instructions, folder }: Skill): string {
  return [
    `<activated_skill name=${JSON.stringify(name)}>`,
    `<instructions>\n${instructions}\n</instructions>`,
    `<available_resources>\n${folder}\n</available_resources>`,
    '</activated_skill>',
  ].join('\n');
}

/** Eagerly, each skill is a section of its own, so that a change to one repeats only that one. */
export function skillSections(skills: readonly Skill[], isEager: boolean): Record<string, string> {
  if (isEager) {
    return Object.fromEntries(
      skills.map((skill) => [`Skill ${skill.name}`, `${skill.description}\n${activated(skill)}`]),
    );
  }

  const lines = skills.map(({ name, description }) => `- ${name}: ${description}`);

  return lines.length === 0
    ? {}
    : { Skills: ['When one fits the task, call activate_skill before you start.', ...lines].join('\n') };
}

const schema = z.object({ skillName: z.string() });

/** The folders are read at each call, so a skill can be tried in the turn that wrote it. */
export function activateSkill(folders: () => DefinitionFolder[]): Tool<z.infer<typeof schema>> {
  function activate(wanted: string): ToolOutput {
    const { skills, skipped } = loadSkills(folders());
    const skill = findSkill(skills, wanted);

    if (skill) {
      return { text: activated(skill) };
    }

    const lines = [
      `There is no skill "${wanted}". The skills are: ${skills.map(({ name }) => name).join(', ') || 'none'}.`,
      ...skipped.map(({ path, reason }) => `${path} was skipped: ${reason}.`),
    ];

    return { text: lines.join('\n'), isError: true };
  }

  return {
    name: 'activate_skill',
    action: 'Activate Skill',
    description,
    schema,
    prepare: ({ skillName }) => withoutEffects(skillName, () => activate(skillName)),
  };
}
