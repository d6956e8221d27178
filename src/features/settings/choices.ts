/** The settings that are one value out of several, and how a changed setting is saved. */

import { notice } from '../../agent/turn.ts';
import type { Change } from '../../config/save.ts';
import { STYLES } from '../../config/settings.ts';
import { type CommandContext, usageError } from '../../engine/command.ts';
import { PRESETS } from '../../engine/models/presets.ts';
import { type CommandResult, THEMES } from '../../protocol/chat.ts';
import type { Option } from '../../protocol/questions.ts';

const UNSET = '';
const OTHER = 'other';

/** Saves to the user's file, and warns of each key that the project's file overrides. */
export async function saveAndWarn(context: CommandContext, changes: Change[]): Promise<void> {
  const { configuration, emit, say } = context;
  const { project } = configuration;

  if (changes.length === 0) {
    return;
  }

  await context.saveSettings(changes);

  for (const [[key = '']] of changes) {
    if (project && key in project.settings) {
      emit(notice('warning', say('In this folder, {0} decides "{1}".', project.path, key)));
    }
  }
}

/** Takes `argument` where it is one of the values, and with no argument asks. */
export async function choose(
  { ask, say }: CommandContext,
  title: string,
  options: Option[],
  argument: string,
  initial?: string,
): Promise<string | null> {
  const values = options.map(({ value }) => value);

  if (argument && !values.includes(argument.toLowerCase())) {
    throw usageError(say('"{0}" is not one of: {1}.', argument, values.join(', ')));
  }

  return argument.toLowerCase() || ask({ kind: 'select', title, options, initial });
}

export async function chooseStyle(context: CommandContext, argument: string): Promise<CommandResult> {
  const { configuration, say } = context;
  const names = {
    normal: say('Normal'),
    explanatory: say('Explanatory'),
    formal: say('Formal'),
    concise: say('Concise'),
  };
  const hints = {
    normal: say('brief and plain'),
    explanatory: say('teaches as it works'),
    formal: say('a professional register'),
    concise: say('the result, and little else'),
  };
  const options = STYLES.map((value) => ({ value, label: names[value], hint: hints[value] }));
  const style = await choose(
    context,
    say('Style (now {0})', names[configuration.settings.style ?? 'normal']),
    options,
    argument,
    configuration.settings.style,
  );

  await saveAndWarn(context, style === null ? [] : [[['style'], style]]);

  return { text: say('Style: {0}.', names[configuration.settings.style ?? 'normal']) };
}

export async function chooseTheme(context: CommandContext, argument: string): Promise<CommandResult> {
  const { configuration, say } = context;
  const names = { dark: say('Dark'), light: say('Light') };
  const theme = await choose(
    context,
    say('Theme'),
    THEMES.map((value) => ({ value, label: names[value] })),
    argument,
    configuration.preferences.theme,
  );

  if (theme !== null) {
    // The user's latest word beats the flag that the run began with.
    configuration.options.theme = undefined;
    await saveAndWarn(context, [[['theme'], theme]]);
  }

  return { text: say('Theme: {0}.', names[configuration.preferences.theme]) };
}

export async function chooseLanguage(context: CommandContext, argument: string): Promise<CommandResult> {
  const { configuration, ask } = context;
  const title = context.say('Language');
  const options = [
    {
      value: UNSET,
      label: context.say('Automatic'),
      hint: context.say('replies follow your message; the interface follows the locale'),
    },
    { value: 'en', label: 'English' },
    { value: 'ko', label: '한국어' },
    { value: OTHER, label: context.say('Another language…'), hint: context.say('for replies only') },
  ];
  const initial = configuration.namedLanguage;
  const picked = argument || (await ask({ kind: 'select', title, options, initial }));
  const language = picked === OTHER ? await ask({ kind: 'text', title }) : picked;

  if (language !== null) {
    // The user's latest word beats the variable that the run began with.
    configuration.languageOfRun = undefined;
    await saveAndWarn(context, [[['language'], language.trim() || undefined]]);
  }

  const { say, namedLanguage } = configuration;

  return { text: say('Language: {0}.', namedLanguage ?? say('Automatic')) };
}

export async function choosePreset(context: CommandContext, argument: string): Promise<CommandResult> {
  const { session, configuration, say } = context;
  const options = PRESETS.map(({ id, provider, model }) => ({
    value: id,
    label: id,
    hint: `${provider}/${model}`,
  }));
  const preset = await choose(context, say('Model preset'), options, argument);

  if (preset === null) {
    return {};
  }

  const result = await context.runCommand(`/model ${preset}`);
  const { endpoint, model } = session.models.chosen;
  const { saveChoice } = await import('../../engine/models/saving.ts');

  await saveChoice(configuration, endpoint.server.vendor, model);

  return result;
}

export async function chooseCritic(context: CommandContext, argument: string): Promise<CommandResult> {
  const { configuration, ask, say } = context;
  const offered = configuration.vendors.filter(({ isMenuHidden }) => !isMenuHidden);
  const options = [
    { value: UNSET, label: say("The chat's own model") },
    ...offered.map(({ id, name }) => ({ value: id, label: name })),
  ];
  const current = configuration.settings.critic?.provider;
  const provider = await choose(context, say("The critic's provider"), options, argument, current);
  const initial = offered.find(({ id }) => id === provider)?.models[0];
  const model = provider && (await ask({ kind: 'text', title: say("The critic's model"), initial }));

  if (provider === null || model === null) {
    return {};
  }

  // A key and an address belong to the provider that they were saved with.
  const isAnother = (configuration.user.settings.critic?.provider ?? provider) !== provider;

  await saveAndWarn(context, [
    ...(isAnother ? ['apiKey', 'endpoint'] : []).map((key): Change => [['critic', key], undefined]),
    [['critic', 'provider'], provider || undefined],
    [['critic', 'model'], model.trim() || undefined],
  ]);

  return {
    text: say('Critic: {0}.', provider ? `${provider}/${model.trim()}` : say("The chat's own model")),
  };
}
