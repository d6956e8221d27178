import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import type { DefinitionFolder } from '../../workspace/definitions/definition-folders.ts';
import description from './activate-skill.md';
import { findSkill, loadSkills } from './catalogue.ts';
import { activated } from './wording.ts';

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
    prepare: async ({ skillName }): Promise<PreparedCall> => ({
      effects: [],
      preview: { subject: skillName },
      run: async (): Promise<ToolOutput> => activate(skillName),
    }),
  };
}
