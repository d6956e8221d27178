/** This loads before the first request, so each tool imports what does its work only when called. */
import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolOutput } from '../../agent/tool.ts';
import { optionalCount } from '../../tools/parameters.ts';
import answerDescription from './duck-duck-go.md';
import scrapeDescription from './duck-duck-go-scrape.md';
import fetchDescription from './fetch-url.md';
import type { WebChat } from './web-chat.ts';

const fetchSchema = z.object({ url: z.string(), offset: optionalCount() });
const searchSchema = z.object({ query: z.string().check(z.trim(), z.minLength(1), z.maxLength(500)) });

const SEARCHES = {
  duck_duck_go: { action: 'Look Up', description: answerDescription, work: 'instantAnswer' },
  duck_duck_go_scrape: { action: 'Search the Web', description: scrapeDescription, work: 'webResults' },
} as const;

export function fetchUrlTool(chat: WebChat): Tool<z.infer<typeof fetchSchema>> {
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

export function searchTool(chat: WebChat, name: keyof typeof SEARCHES): Tool<z.infer<typeof searchSchema>> {
  const { action, description, work } = SEARCHES[name];

  return {
    name,
    action,
    description,
    schema: searchSchema,

    async prepare({ query }, { workspace: { env } }): Promise<PreparedCall> {
      (await import('./secrets.ts')).refuseKeys(query, chat.turn().keys);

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
