/** How the user wants replies written, and the commands that change the settings. */
import type { Settings } from '../../config/settings.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Command } from '../../engine/command.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';

const STYLE_PROMPTS: Record<NonNullable<Settings['style']>, string> = {
  normal: '',
  explanatory:
    'Teach as you work. Say why you chose each approach, what else you weighed, and how the code that you touch fits the whole. This outranks brevity.',
  formal:
    'Write in a formal, professional register: full sentences, precise terms, no contractions, slang or emoji.',
  concise:
    'Say as little as will do: the result first, no preamble or recap, and reasons only when asked. Still report what failed.',
};

const LANGUAGE_NAMES: Record<string, string> = { en: 'English', ko: 'Korean' };

export function settingsFeature(services: FeatureServices): Feature {
  const { configuration } = services;

  function sections(): Record<string, string> {
    const { style = 'normal' } = configuration.settings;
    const language = configuration.namedLanguage;
    const name = language?.trim() && (LANGUAGE_NAMES[language.trim().toLowerCase()] ?? language.trim());

    return {
      Style: STYLE_PROMPTS[style],
      'Reply language': name ? `Reply in ${name}, whatever language the user writes in.` : '',
    };
  }

  return {
    services: { settings: async () => (await import('./service.ts')).createService(services) },
    attach: (session: ChatContext): ChatFeature => (session.parent ? {} : { sections }),
    commands: async (): Promise<readonly Command[]> => (await import('./commands.ts')).SETTINGS_COMMANDS,
  };
}
