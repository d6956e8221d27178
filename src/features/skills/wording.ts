/** What the model is told of skills. */
import type { Skill } from './catalogue.ts';

export function activated({ name, instructions, folder }: Skill): string {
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
