import { relative } from 'node:path';
import type { Command } from '../../engine/command.ts';
import { openWorkspace } from '../../engine/configuration/workspace.ts';
import type { Feature, FeatureServices } from '../../engine/feature.ts';
import { definitionFolders, definitionsIn } from '../../workspace/definitions/definition-folders.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';

/** One question covers all that a project defines in Markdown. */
const DEFINITIONS = ['commands', 'skills', 'agents'];

export function customCommandsFeature({ configuration, trust, ask, emit }: FeatureServices): Feature {
  const told = new Set<string>();

  function warn(text: string): void {
    if (!told.has(text)) {
      told.add(text);
      emit({ type: 'notice', level: 'warning', text });
    }
  }

  return {
    async start(): Promise<void> {
      const { origin, say, options } = configuration;

      // The outermost is asked about first, since a yes there covers the others.
      for (const folder of foldersDownTo(origin)) {
        const found = DEFINITIONS.flatMap((name) => definitionsIn(folder, name));
        const namesFrom = (start: string): string => found.map((path) => relative(start, path)).join(', ');
        const details = say('{0} has {1}, whose files can give the model orders.', folder, namesFrom(folder));

        if (found.length > 0 && !(await trust.request(ask, details, folder)) && !options.interactive) {
          warn(
            say(
              'Ignored {0}, as this folder is not trusted. Pass --trust to use what is there.',
              namesFrom(origin),
            ),
          );
        }
      }
    },

    async commands(): Promise<Command[]> {
      const places = trust.definitionPlaces(openWorkspace(configuration, 'commands'));
      const found = definitionFolders('commands', places).map(async (folder) =>
        (await import('./commands.ts')).commandsIn(folder, configuration.say, warn),
      );
      const ofSkills = definitionFolders('skills', places)
        .filter(({ foreign }) => foreign)
        .map(async (folder) => (await import('./commands.ts')).skillCommandsIn(folder, configuration.say));

      return (await Promise.all([...found, ...ofSkills])).flat();
    },
  };
}
