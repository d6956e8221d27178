import { type Command, type CommandContext, splitFirstWord } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { choose, chooseCritic, chooseLanguage, choosePreset, chooseStyle, chooseTheme } from './choices.ts';
import { changeBetas, changeSwitches } from './switches.ts';

async function openSettings(context: CommandContext, argument: string): Promise<CommandResult> {
  const { say } = context;
  const pages = [
    { value: 'switches', label: say('Turn features on or off'), run: changeSwitches },
    { value: 'language', label: say('Language'), run: chooseLanguage },
    { value: 'theme', label: say('Theme'), run: chooseTheme },
    { value: 'preset', label: say('Model preset'), run: choosePreset },
    { value: 'critic', label: say("The critic's model"), run: chooseCritic },
  ];
  const [name, rest] = splitFirstWord(argument);
  const options = pages.map(({ value, label }) => ({ value, label }));
  const wanted = await choose(context, say('Settings'), options, name);

  return pages.find(({ value }) => value === wanted)?.run(context, rest) ?? {};
}

export const SETTINGS_COMMANDS: readonly Command[] = [
  { name: '/settings', description: 'Change features, language, theme, preset or critic', run: openSettings },
  {
    name: '/style',
    description: 'Set the style of replies: normal, explanatory, formal, concise',
    run: chooseStyle,
  },
  {
    name: '/language',
    aliases: ['/lang'],
    description: 'Set the language, such as ko or en',
    run: chooseLanguage,
  },
  { name: '/beta', description: 'Turn beta features on or off', run: changeBetas },
];
