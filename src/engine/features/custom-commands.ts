import { definitionFolders, projectFolder } from '../../extensions/definition-folders.ts';
import { isDirectory } from '../../workspace/paths.ts';
import type { Command } from '../commands/command.ts';
import { openWorkspace } from '../workspace.ts';
import type { Feature, FeatureServices } from './feature.ts';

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
      const { root, say, options } = configuration;
      const found = DEFINITIONS.filter((name) => isDirectory(projectFolder(root, name)));
      const names = found.map((name) => `.banana/${name}`).join(', ');

      if (found.length === 0) {
        return;
      }

      const isTrusted = await trust.request(
        ask,
        say('{0} has {1}, whose files can give the model orders.', root, names),
      );

      if (!isTrusted && !options.interactive) {
        warn(say('Ignored {0}, as this folder is not trusted. Pass --trust to use what is there.', names));
      }
    },

    async commands(): Promise<Command[]> {
      const folders = definitionFolders('commands', {
        workspace: openWorkspace(configuration, 'commands'),
        configDirectory: configuration.directories.config,
        isTrusted: (): boolean => trust.isGiven,
      });

      return folders.length === 0
        ? []
        : (await import('../commands/custom.ts')).customCommands(folders, configuration.say, warn);
    },
  };
}
