/** What the model is told of skills, and the tool that activates one. */

import * as z from 'zod/mini';
import { type Tool, type ToolOutput, withoutEffects } from '../../agent/tool.ts';
import type { DefinitionFolder } from '../../workspace/definitions/definition-folders.ts';
import description from './activate-skill.md';
import { findSkill, loadSkills, type Skill } from './catalogue.ts';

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
