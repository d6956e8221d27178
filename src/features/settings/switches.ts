/** The menus of on/off settings and of beta features. */

import { BETAS, type Beta, isBetaOn } from '../../config/betas.ts';
import type { Change } from '../../config/save.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import type { Toggle } from '../../protocol/client/requests.ts';
import { saveAndWarn } from './choices.ts';

/** Resolves to the toggles that the user changed, in their new state. */
async function askForToggles(
  { ask, say }: CommandContext,
  title: string,
  toggles: Toggle[],
): Promise<Toggle[]> {
  const options = toggles.map(({ id, label, isOn }) => ({ value: id, label, hint: id, checked: isOn }));
  const ticked = await ask({ kind: 'checklist', title, options });
  const changed: Toggle[] = [];

  for (const toggle of toggles) {
    const isOn = ticked?.includes(toggle.id) ?? toggle.isOn;
    const details = isOn ? toggle.warning : undefined;

    if (
      isOn !== toggle.isOn &&
      (!details || (await ask({ kind: 'confirm', title: say('Turn on {0}?', toggle.id), details })))
    ) {
      changed.push({ ...toggle, isOn });
    }
  }

  return changed;
}

function describeToggles({ say }: CommandContext, changed: Toggle[]): string {
  const lines = changed.map(({ label, isOn }) => (isOn ? say('On: {0}', label) : say('Off: {0}', label)));

  return lines.join('\n') || say('Nothing was changed.');
}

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
    row('useBananaGuard', say('Let Guard approve routine work'), session.permissionState.guard),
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
    row('importOtherAgents', say('Read the files of Claude Code, Codex and Gemini CLI'), true),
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
  session.permissionState.guard = stateOf('useBananaGuard') ?? session.permissionState.guard;

  if (stateOf('useExtendedCache') !== undefined) {
    session.models.reconnect();
  }

  return { text: describeToggles(context, changed) };
}

export function betasOf({ settings, say }: Configuration): Toggle[] {
  const labels: Record<Beta, string> = {
    duck_duck_go: say("DuckDuckGo's instant answers"),
    duck_duck_go_scrape: say("DuckDuckGo's search results"),
    delegate_task: say('Sub-agents'),
    mcp_support: say('MCP servers'),
    clean_command: say('The /clean command'),
  };
  const scraping = say(
    "This reads DuckDuckGo's result pages, which may break its terms of use and get your IP address blocked.",
  );

  return BETAS.map((id) => ({
    id,
    label: labels[id],
    isOn: isBetaOn(settings, id),
    warning: id === 'duck_duck_go_scrape' ? scraping : undefined,
  }));
}

export async function changeBetas(context: CommandContext): Promise<CommandResult> {
  const { configuration, say } = context;
  const changed = await askForToggles(context, say('Beta features'), betasOf(configuration));
  const saved = configuration.user.settings;
  const on = BETAS.filter((beta) => changed.find(({ id }) => id === beta)?.isOn ?? isBetaOn(saved, beta));
  const foreign = saved.betaTools?.filter((id) => !BETAS.some((beta) => beta === id)) ?? [];

  await saveAndWarn(context, changed.length > 0 ? [[['betaTools'], [...on, ...foreign]]] : []);

  return { text: describeToggles(context, changed) };
}
