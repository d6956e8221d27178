/** This loads before the first request, so each tool imports what does its work only when called. */

import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { isBetaOn } from '../../config/betas.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature, FeatureServices } from '../../engine/feature.ts';
import type { BrowserOptions } from '../../tools/chromium/runtime.ts';
import { optionalCount } from '../../tools/parameters.ts';
import answerDescription from './duck-duck-go.md';
import scrapeDescription from './duck-duck-go-scrape.md';
import type { WebChat } from './fetch-call.ts';
import fetchDescription from './fetch-url.md';

const fetchSchema = z.object({ url: z.string(), offset: optionalCount() });
const searchSchema = z.object({ query: z.string().check(z.trim(), z.minLength(1), z.maxLength(500)) });

const SEARCHES = {
  duck_duck_go: { action: 'Look Up', description: answerDescription, work: 'instantAnswer' },
  duck_duck_go_scrape: { action: 'Search the Web', description: scrapeDescription, work: 'webResults' },
} as const;

const SEARCH_BETAS = Object.keys(SEARCHES) as (keyof typeof SEARCHES)[];

function fetchUrlTool(chat: WebChat): Tool<z.infer<typeof fetchSchema>> {
  const tool = { name: 'fetch_url', action: 'Fetch URL' };

  return {
    ...tool,
    description: fetchDescription,
    schema: fetchSchema,

    async prepare({ url, offset = 0 }): Promise<PreparedCall> {
      return (await import('./fetch-call.ts')).prepareFetch(chat, { tool, url, offset });
    },
  };
}

function searchTool(chat: WebChat, name: keyof typeof SEARCHES): Tool<z.infer<typeof searchSchema>> {
  const { action, description, work } = SEARCHES[name];

  return {
    name,
    action,
    description,
    schema: searchSchema,

    async prepare({ query }, { workspace: { env } }): Promise<PreparedCall> {
      (await import('../../agent/pipeline/url-gate.ts')).refuseKeys(query, chat.turn().keys);

      return {
        effects: [],
        preview: { subject: query },

        async run({ signal }): Promise<ToolOutput> {
          const { instantAnswer, webResults } = await import('./duck-duck-go.ts');

          return { text: await { instantAnswer, webResults }[work](query, { env, signal }) };
        },
      };
    },
  };
}

export function webFeature({ configuration }: FeatureServices): Feature {
  function attach(session: ChatContext): ChatFeature {
    const { home, env } = session.workspace;
    const chat: WebChat = {
      turn: () => session.turn,
      pages: new Map(),

      browserOptions(): BrowserOptions | undefined {
        const { settings, directories, say } = configuration;
        const alternative = 'turn off usePuppeteerFetch';

        return settings.usePuppeteerFetch
          ? {
              configDirectory: directories.config,
              home,
              env,
              say,
              alternative,
              browserPath: settings.browserPath,
            }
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
