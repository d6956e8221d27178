/** Reads what a server offers, and again whenever it says that a list has changed. */

import type { Client, Prompt, RequestOptions, Resource } from '@modelcontextprotocol/client';
import * as z from 'zod/mini';
import type { Say } from '../../i18n/language.ts';
import { messageOf } from '../../protocol/errors.ts';
import { headOf } from '../../workspace/processes/plain-text.ts';
import { waitAtMost } from './waiting.ts';

/** Prompts and resources that take longer than the tools by this much are added when they come. */
const OTHER_LISTS_WAIT_MS = 1000;
const MAX_PAGES = 100;
const MAX_SCHEMA_CHARACTERS = 64_000;
const MAX_DESCRIPTION_CHARACTERS = 4000;
const MAX_INSTRUCTION_CHARACTERS = 2000;

/** The SDK's own schema would refuse the whole list for one faulty tool. */
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.nullish(z.string()) });

const toolSchema = z.object({
  name: z.string().check(z.minLength(1)),
  description: z.nullish(z.string()),
  inputSchema: z.nullish(
    z.looseObject({
      type: z.optional(z.literal('object')),
      properties: z.nullish(z.record(z.string(), z.unknown())),
    }),
  ),
  annotations: z.catch(z.object({ readOnlyHint: z.boolean() }), { readOnlyHint: false }),
});

export interface ListedTool {
  name: string;
  description: string;
  /** A JSON Schema whose root is an object. */
  parameters: Record<string, unknown>;
  /** As the server claims. Nothing checks it. */
  readOnly: boolean;
}

/** All that a server lists. */
export interface ServerListing {
  tools: readonly ListedTool[];
  prompts: readonly Prompt[];
  resources: readonly Resource[];
  instructions: string;
}

export const EMPTY_LISTING: ServerListing = { tools: [], prompts: [], resources: [], instructions: '' };

export interface ListingListener {
  say: Say;
  onListing(part: Partial<ServerListing>): void;
  onProblem(text: string): void;
}

function usableTool(listed: unknown, { say, onProblem }: ListingListener): ListedTool[] {
  const { data } = toolSchema.safeParse(listed);
  const { $schema, properties, ...rest } = data?.inputSchema ?? {};
  const parameters = { type: 'object', properties: properties ?? {}, ...rest };

  if (!data || JSON.stringify(parameters).length > MAX_SCHEMA_CHARACTERS) {
    onProblem(
      say(
        'The tool {0} is left out: its schema must describe an object, in at most {1} characters.',
        String(Object(listed).name),
        MAX_SCHEMA_CHARACTERS,
      ),
    );

    return [];
  }

  const description = headOf(data.description?.trim() ?? '', MAX_DESCRIPTION_CHARACTERS);

  return [{ name: data.name, description, parameters, readOnly: data.annotations.readOnlyHint }];
}

async function listTools(
  client: Client,
  listener: ListingListener,
  options: RequestOptions,
): Promise<ListedTool[]> {
  const tools = new Map<string, ListedTool>();
  let cursor: string | null | undefined;

  for (let pages = 0; pages < MAX_PAGES; pages += 1) {
    const page = await client.request(
      { method: 'tools/list', params: cursor ? { cursor } : {} },
      pageSchema,
      options,
    );

    for (const tool of page.tools.flatMap((listed) => usableTool(listed, listener))) {
      tools.set(tool.name, tool);
    }

    cursor = page.nextCursor;

    if (!cursor) {
      return [...tools.values()].sort((first, second) => (first.name < second.name ? -1 : 1));
    }
  }

  throw new Error(`Its list of tools is longer than ${MAX_PAGES} pages.`);
}

export const LISTS = ['tools', 'prompts', 'resources'] as const;

export async function readList(
  list: (typeof LISTS)[number],
  client: Client,
  listener: ListingListener,
  options: RequestOptions,
): Promise<void> {
  const fresh = { ...options, cacheMode: 'bypass' } as const;

  if (!client.getServerCapabilities()?.[list]) {
    listener.onListing({ [list]: [] });
  } else if (list === 'tools') {
    listener.onListing({ tools: await listTools(client, listener, options) });
  } else if (list === 'prompts') {
    listener.onListing({ prompts: (await client.listPrompts(undefined, fresh)).prompts });
  } else {
    listener.onListing({ resources: (await client.listResources(undefined, fresh)).resources });
  }
}

/** A server is of use without its prompts or resources, so only a failure to list its tools rejects. */
export async function readListing(
  client: Client,
  listener: ListingListener,
  options: RequestOptions,
): Promise<void> {
  const { say, onListing, onProblem } = listener;

  onListing({ instructions: headOf(client.getInstructions()?.trim() ?? '', MAX_INSTRUCTION_CHARACTERS) });

  const others = (['prompts', 'resources'] as const).map((list) =>
    readList(list, client, listener, options).catch((error: unknown) => {
      if (client.transport && !options.signal?.aborted) {
        onProblem(say('Its answer to {0} could not be used: {1}', `${list}/list`, messageOf(error)));
      }
    }),
  );

  await readList('tools', client, listener, options);
  await waitAtMost(Promise.all(others), OTHER_LISTS_WAIT_MS, options.signal);
}
