import { BETAS, type Beta, isBetaOn } from '../../config/betas.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { saveAndWarn } from './saving.ts';
import { askForToggles, describeToggles } from './toggles.ts';

export async function changeBetas(context: CommandContext): Promise<CommandResult> {
  const { configuration, say } = context;
  const { settings } = configuration;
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
  const toggles = BETAS.map((id) => ({
    id,
    label: labels[id],
    isOn: isBetaOn(settings, id),
    warning: id === 'duck_duck_go_scrape' ? scraping : undefined,
  }));
  const changed = await askForToggles(context, say('Beta features'), toggles);
  const saved = configuration.user.settings;
  const on = BETAS.filter((beta) => changed.find(({ id }) => id === beta)?.isOn ?? isBetaOn(saved, beta));
  const foreign = saved.betaTools?.filter((id) => !BETAS.some((beta) => beta === id)) ?? [];

  await saveAndWarn(context, changed.length > 0 ? [[['betaTools'], [...on, ...foreign]]] : []);

  return { text: describeToggles(context, changed) };
}
