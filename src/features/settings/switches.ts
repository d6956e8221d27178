import type { Change } from '../../config/save.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { saveAndWarn } from './saving.ts';
import { askForToggles, describeToggles, type Toggle } from './toggles.ts';

function switchesOf({ configuration, session, say }: CommandContext): Toggle[] {
  const { settings, preferences } = configuration;
  const row = (id: string, label: string, byDefault = false, warning?: string): Toggle => ({
    id,
    label,
    isOn: typeof settings[id] === 'boolean' ? settings[id] : byDefault,
    warning,
  });

  return [
    row('autoFeedWorkspace', say('Give the model the file tree')),
    row('useMarkedTerminal', say('Draw replies as Markdown'), true),
    row('usePatchFile', say('Offer the model patch_file'), true),
    row('showTokenCount', say('Show tokens in the status bar'), preferences.showTokenCount),
    row('useMemory', say('Remember facts across chats'), true),
    row('useBananaGuard', say('Let Guard approve routine work'), session.stance.guard),
    row('useExtendedCache', say("Keep Claude's cache for an hour, at a higher price")),
    row(
      'useUltraMemory',
      say('Learn facts from idle chats'),
      false,
      say(
        'UltraMemory sends your chats from now on to the model again, in the background. Each such request costs money.',
      ),
    ),
    row(
      'usePuppeteerFetch',
      say('Render fetched pages in a browser'),
      false,
      say(
        'The first use downloads Puppeteer, and also Chrome (about 170 MB) unless Chrome or Chromium is installed.',
      ),
    ),
    row('autoCompact', say('Compact a long chat by itself'), true),
    row('autoTitle', say('Have a model title each chat'), true),
    row('autoReview', say('Have the critic review each turn')),
    row('useDiagnostics', say('Report the errors that an edit introduces'), true),
    row('notifications', say('Ring when a long turn ends or needs you'), true),
    row('plainScreen', say('Plain screen for screen readers, from the next start')),
  ];
}

export async function changeSwitches(context: CommandContext): Promise<CommandResult> {
  const { session, say } = context;
  const changed = await askForToggles(context, say('Settings'), switchesOf(context));
  const changes = changed.map(({ id, isOn }): Change => [[id], isOn]);
  const stateOf = (wanted: string): boolean | undefined => changed.find(({ id }) => id === wanted)?.isOn;

  if (stateOf('useUltraMemory')) {
    changes.push([['ultraMemoryEnabledAt'], new Date().toISOString()]);
  }

  await saveAndWarn(context, changes);
  session.stance.guard = stateOf('useBananaGuard') ?? session.stance.guard;

  if (stateOf('useExtendedCache') !== undefined) {
    session.models.reconnect();
  }

  return { text: describeToggles(context, changed) };
}
