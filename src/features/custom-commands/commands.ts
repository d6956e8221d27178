/** The user's and the project's Markdown files, as slash commands. */

import type { Command } from '../../engine/command.ts';
import type { Say } from '../../i18n/language.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { DefinitionFolder } from '../../workspace/definitions/definition-folders.ts';
import { type CustomCommand, loadCommands } from './catalogue.ts';
import { fillTemplate } from './template.ts';

function commandOf(custom: CustomCommand, say: Say): Command {
  return {
    name: custom.name,
    path: custom.path,
    isPrompt: true,
    description: 'problem' in custom ? say('Cannot be used: {0}', custom.problem) : custom.description,
    run(_context, argument): CommandResult {
      if ('problem' in custom) {
        throw new BananaError('config', say('{0} cannot be used: {1}.', custom.path, custom.problem));
      }

      const text = fillTemplate(custom.template, argument).trim();

      if (text === '') {
        throw new BananaError('invalid_input', say('{0} needs an argument.', custom.name));
      }

      return { send: text };
    },
  };
}

export function customCommands(
  folders: readonly DefinitionFolder[],
  say: Say,
  warn: (text: string) => void,
): Command[] {
  return folders
    .flatMap((folder) =>
      loadCommands(folder, (path, problem) => warn(say('Skipped {0}: {1}.', path, problem))),
    )
    .map((custom) => commandOf(custom, say));
}
