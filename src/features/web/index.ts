import { join } from 'node:path';
import type { Tool } from '../../agent/tool.ts';
import { isBetaOn } from '../../config/betas.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { BrowserPlaces } from './browser-runtime.ts';
import { fetchUrlTool, searchTool } from './tools.ts';
import type { WebChat } from './web-chat.ts';

const SEARCH_BETAS = ['duck_duck_go', 'duck_duck_go_scrape'] as const;

export function webFeature({ configuration }: FeatureServices): Feature {
  function attach(session: ChatContext): ChatFeature {
    const { home, env } = session.workspace;
    const chat: WebChat = {
      turn: () => session.turn,
      pages: new Map(),

      browserPlaces(): BrowserPlaces | undefined {
        const { settings, directories, say } = configuration;
        const folder = join(directories.config, 'puppeteer-runtime');

        return settings.usePuppeteerFetch
          ? { folder, home, env, say, browserPath: settings.browserPath }
          : undefined;
      },
    };

    return {
      tools(): Tool[] {
        const searches = SEARCH_BETAS.filter((beta) => isBetaOn(configuration.settings, beta));

        return [fetchUrlTool(chat), ...searches.map((name) => searchTool(chat, name))];
      },
    };
  }

  return { attach };
}
