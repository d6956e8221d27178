import { join } from 'node:path';
import type { Tool } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import { productVariable } from '../../platform/environment.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { type DefinitionFolder, definitionFolders } from '../../workspace/definitions/definition-folders.ts';
import type { Skill } from './skills.ts';

export function skillsFeature({
  configuration,
  trust,
}: Pick<FeatureServices, 'configuration' | 'trust'>): Feature {
  const command: Command = {
    name: '/skills',
    description: 'List the skills, and any that were skipped',
    run: async ({ session, say }): Promise<CommandResult> => ({
      text: (await import('./skills.ts')).describeSkills(trust.definitionPlaces(session.workspace), say),
    }),
  };

  function isEager(session: ChatContext): boolean {
    const mode =
      productVariable(configuration.options.host.env, 'SKILL_INJECTION_MODE')?.toLowerCase() ?? 'lazy';

    if (mode !== 'lazy' && mode !== 'eager') {
      session.tellOnce(
        'warning',
        configuration.say('SKILL_INJECTION_MODE must be lazy or eager, so lazy is used.'),
      );
    }

    return mode === 'eager';
  }

  function attach(session: ChatContext): ChatFeature {
    const folders = (): DefinitionFolder[] =>
      definitionFolders('skills', trust.definitionPlaces(session.workspace));
    const isCreating = (): boolean => session.permissionState.mode === 'skill-creator';

    async function skills(): Promise<Skill[]> {
      if (session.isIndependent || folders().length === 0) {
        return [];
      }

      const catalogue = (await import('./skills.ts')).loadSkills(folders());

      for (const { path, reason } of catalogue.skipped) {
        session.tellOnce('warning', configuration.say('Skipped {0}: {1}.', path, reason));
      }

      return catalogue.skills;
    }

    return {
      async tools(): Promise<Tool[]> {
        // Once offered it stays, since each change of tools breaks the provider's cache.
        const wasOffered = session.chat.prefix?.tools.some(({ name }) => name === 'activate_skill');

        return wasOffered || isCreating() || (await skills()).length > 0
          ? [(await import('./skills.ts')).activateSkill(folders)]
          : [];
      },

      async sections(): Promise<Record<string, string>> {
        const found = await skills();

        return {
          ...(found.length > 0 && (await import('./skills.ts')).skillSections(found, isEager(session))),
          ...(isCreating() && { 'Skills folder': join(configuration.directories.config, 'skills') }),
        };
      },
    };
  }

  return { attach, commands: async (): Promise<Command[]> => [command] };
}
