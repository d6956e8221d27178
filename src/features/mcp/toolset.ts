/**
 * The MCP tools of one chat. Its first turn fixes the list: the servers that are connected and small get
 * their tools in it, and all else is reached through a pair of tools that never changes.
 */
import * as z from 'zod/mini';
import type { PreparedCall, Tool, ToolContext, ToolOutput } from '../../agent/tool.ts';
import type { ToolSpec } from '../../protocol/messages.ts';
import { optionalText } from '../../tools/parameters.ts';
import { prepareCall } from './call.ts';
import callDescription from './call-tool.md';
import { CALL_TOOL, Catalogue, type NamedTool, SEARCH_TOOL } from './catalogue.ts';
import { isPortable } from './portable-schema.ts';
import { describeAbsent, listNames, searchTools } from './search.ts';
import searchDescription from './search-tools.md';
import type { McpServer } from './server.ts';
import { waitAtMost } from './waiting.ts';

/** What the first request has room for. */
const DIRECT_BYTES = 2500;
/** The most that a wire format puts round one tool. */
const WRAPPING_BYTES = 40;
const SECTION_NAMES_CHARACTERS = 600;
const LATE_SERVER_WAIT_MS = 5000;
const ACTION = 'MCP Tool';
/** The start of a listed tool's description, by which a resumed chat knows its server. */
const ORIGIN = /^\[MCP: (.+?)\](?: |$)/;

const argumentsSchema = z.record(z.string(), z.unknown());

interface ToolsetOptions {
  servers(): readonly McpServer[];
  /** The moment, by `performance.now()`, after which no turn waits for a server. */
  waitsUntil(): number;
  /** The tool list of a resumed chat. */
  loggedTools: readonly ToolSpec[] | undefined;
  isDenied(name: string): boolean;
}

function specOf({ name, server, tool }: NamedTool): ToolSpec {
  return { name, description: `[MCP: ${server.name}] ${tool.description}`, parameters: tool.parameters };
}

function serverOf({ description }: ToolSpec): string | undefined {
  return ORIGIN.exec(description)?.[1];
}

/** Some models send the inner arguments as JSON text. */
function innerArguments(given: unknown): Record<string, unknown> {
  try {
    return argumentsSchema.parse(typeof given === 'string' ? JSON.parse(given) : (given ?? {}));
  } catch {
    throw new Error('Not run: `arguments` must be a JSON object.');
  }
}

export class Toolset {
  private readonly catalogue: Catalogue;
  private direct: ToolSpec[] | undefined;
  private readonly own = new WeakSet<Tool>();

  constructor(private readonly options: ToolsetOptions) {
    const { servers, loggedTools = [] } = options;

    this.catalogue = new Catalogue(servers);

    for (const spec of loggedTools) {
      this.catalogue.reserve(spec.name, serverOf(spec));
    }

    if (loggedTools.some(({ name }) => name === CALL_TOOL)) {
      this.direct = loggedTools.filter(serverOf);
    }
  }

  async tools(): Promise<Tool[]> {
    const direct = (await this.settle()).map((spec) => this.directTool(spec));
    const tools = this.options.servers().length > 0 ? [this.searchTool(), this.callTool(), ...direct] : [];

    for (const tool of tools) {
      this.own.add(tool);
    }

    return tools;
  }

  /** Lists the tools that only `search_mcp_tools` and `call_mcp_tool` reach. A later change is appended to the chat. */
  async sections(): Promise<Record<string, string>> {
    const direct = await this.settle();
    const servers = this.options.servers();
    const hidden = this.usable().filter(({ name }) => !direct.some((spec) => spec.name === name));
    const lines = servers.flatMap((server) => {
      const { name, listing } = server;
      const own = hidden.filter((named) => named.server === server);
      const names = listNames(own, SECTION_NAMES_CHARACTERS / servers.length);
      const isListed = direct.some((spec) => serverOf(spec) === name);

      return [
        ...(own.length > 0 ? [`${name}, through ${SEARCH_TOOL}: ${names}.`] : []),
        ...(listing.tools.length === 0 && server.state !== 'connected' ? [`${name} is not connected.`] : []),
        ...(isListed && listing.instructions ? [`${name} says: ${listing.instructions}`] : []),
      ];
    });

    return lines.length > 0 ? { 'MCP servers': lines.join('\n') } : {};
  }

  /** A plugin's names are known only once a turn has its tools. A server's tool then gets another name. */
  giveWayTo(offered: readonly Tool[]): void {
    for (const { name } of offered.filter((tool) => !this.own.has(tool))) {
      this.catalogue.reserve(name);
      this.direct = this.direct?.filter((spec) => spec.name !== name);
    }
  }

  /** The tools that are listed directly. */
  private async settle(): Promise<ToolSpec[]> {
    const { servers, waitsUntil } = this.options;

    await this.waitForServers(waitsUntil() - performance.now());

    if (servers().length > 0) {
      this.direct ??= this.chooseDirect();
    }

    return (this.direct ?? []).filter((spec) => servers().some(({ name }) => name === serverOf(spec)));
  }

  private waitForServers(limitMs: number, signal?: AbortSignal): Promise<void> {
    return waitAtMost(Promise.all(this.options.servers().map((server) => server.settled())), limitMs, signal);
  }

  private chooseDirect(): ToolSpec[] {
    const portable = this.usable().filter(({ tool }) => isPortable(tool.parameters));
    let room = DIRECT_BYTES;

    return this.options.servers().flatMap((server) => {
      const specs = portable.filter((named) => named.server === server).map(specOf);
      const bytes =
        Buffer.byteLength(JSON.stringify(specs) + server.listing.instructions) +
        specs.length * WRAPPING_BYTES;

      if (bytes > room) {
        return [];
      }

      room -= bytes;

      return specs;
    });
  }

  /** A deny rule holds under the tool's own name too, so that an alias is no way round it. */
  private isDenied({ name, server, tool }: NamedTool): boolean {
    const { enabledTools = [tool.name], disabledTools = [] } = server.settings;

    return (
      !enabledTools.includes(tool.name) ||
      disabledTools.includes(tool.name) ||
      [name, tool.name, `mcp__${server.name}__${tool.name}`].some((each) => this.options.isDenied(each))
    );
  }

  private usable(): NamedTool[] {
    return this.catalogue.list().filter((named) => !this.isDenied(named));
  }

  private async prepare(
    name: string,
    args: Record<string, unknown>,
    { workspace }: ToolContext,
  ): Promise<PreparedCall> {
    const find = (): NamedTool | undefined => this.catalogue.list().find((each) => each.name === name);

    if (!find()) {
      await this.waitForServers(LATE_SERVER_WAIT_MS);
    }

    const named = find();

    if (!named) {
      const absent = describeAbsent(this.options.servers());

      throw new Error([`Not run: no MCP server offers "${name}". Try ${SEARCH_TOOL}.`, ...absent].join('\n'));
    }

    if (this.isDenied(named)) {
      throw new Error(`Not run: the user's rule denies the tool ${named.tool.name}.`);
    }

    return prepareCall(named, args, workspace.scratchDirectory);
  }

  private directTool(spec: ToolSpec): Tool<Record<string, unknown>> {
    return {
      ...spec,
      action: ACTION,
      schema: argumentsSchema,
      prepare: (args, context): Promise<PreparedCall> => this.prepare(spec.name, args, context),
    };
  }

  private callTool(): Tool<{ name: string; arguments?: unknown }> {
    return {
      name: CALL_TOOL,
      action: ACTION,
      description: callDescription,
      // Arguments that are put beside `name` would otherwise be lost in silence.
      schema: z.strictObject({ name: z.string(), arguments: z.optional(z.unknown()) }),
      parameters: {
        type: 'object',
        properties: { name: { type: 'string' }, arguments: { type: 'object', additionalProperties: true } },
        required: ['name'],
      },
      prepare: async (args, context): Promise<PreparedCall> =>
        this.prepare(args.name, innerArguments(args.arguments), context),
    };
  }

  private searchTool(): Tool<{ query?: string }> {
    return {
      name: SEARCH_TOOL,
      action: 'Search MCP Tools',
      description: searchDescription,
      schema: z.object({ query: optionalText() }),
      prepare: async ({ query = '' }): Promise<PreparedCall> => ({
        effects: [],
        preview: { subject: query },
        run: async ({ signal }): Promise<ToolOutput> => {
          await this.waitForServers(LATE_SERVER_WAIT_MS, signal);

          return { text: searchTools(this.usable(), this.options.servers(), query) };
        },
      }),
    };
  }
}
