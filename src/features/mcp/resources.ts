/** A server's resources, as the mentions `@server:uri`. */
import type { Suggestion } from '../../protocol/chat.ts';
import type { ImagePart, TextPart } from '../../protocol/messages.ts';
import { headOf } from '../../workspace/processes/plain-text.ts';
import { readContent } from './content.ts';
import type { McpServer } from './server.ts';

const MAX_SUGGESTIONS = 20;
const MAX_CHARACTERS = 100_000;

export function suggestResources(servers: readonly McpServer[], query: string): Suggestion[] {
  const wanted = query.replace(/^"/, '').toLowerCase();

  return servers
    .flatMap(({ name, listing }) =>
      listing.resources.map((each) => ({ label: `${name}:${each.uri}`, hint: each.title ?? each.name })),
    )
    .filter(({ label, hint }) => `${label} ${hint}`.toLowerCase().includes(wanted))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ label, hint }) => ({ value: /\s/.test(label) ? `@"${label}"` : `@${label}`, label, hint }));
}

/** Any URI is tried, listed or not, since a template stands for many. */
export async function attachResource(
  servers: readonly McpServer[],
  mention: string,
  signal: AbortSignal,
): Promise<{ label: string; part: TextPart | ImagePart }[] | undefined> {
  const server = servers.find(({ name }) => mention.startsWith(`${name}:`));
  const uri = mention.slice(`${server?.name}:`.length);

  // `@docs:12` is a line of a file.
  if (!server || !(URL.canParse(uri) || server.listing.resources.some((each) => each.uri === uri))) {
    return undefined;
  }

  const { contents } = await server.request({ signal }, (client, options) =>
    client.readResource({ uri }, { ...options, cacheMode: 'bypass' }),
  );
  const { text, images } = readContent(contents.map((resource) => ({ type: 'resource', resource })));
  const cut =
    text.length > MAX_CHARACTERS ? `\n[Cut after ${MAX_CHARACTERS} of ${text.length} characters.]` : '';
  const body = headOf(server.conceal(text), MAX_CHARACTERS) + cut;
  const parts = [{ type: 'text', text: `The MCP resource ${mention}:\n${body}` } as const, ...images];

  return parts.map((part) => ({ label: mention, part }));
}
