/** Each chat gets a browser of its own, which loads and starts at its first call. */
import type { PreparedCall, Tool } from '../../agent/tool.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { ChatFeature, Feature } from '../../engine/feature.ts';
import { BROWSER_TOOL, type BrowserArguments, browserSchema } from './arguments.ts';
import description from './browser.md';
import type { ChatBrowser } from './chat-browser.ts';

function attach(chat: ChatContext): ChatFeature {
  let browser: ChatBrowser | undefined;

  const tool: Tool<BrowserArguments> = {
    ...BROWSER_TOOL,
    description,
    schema: browserSchema,

    async prepare(given): Promise<PreparedCall> {
      // Some models fill in every parameter, with 0 for a number that they do not mean.
      const args = { ...given, width: given.width || undefined, height: given.height || undefined };

      browser ??= new (await import('./chat-browser.ts')).ChatBrowser(chat);

      return (await import('./call.ts')).prepareCall(chat, browser, args);
    },
  };

  return { tools: () => [tool], close: () => browser?.close() };
}

export function browserFeature(): Feature {
  return { attach };
}
