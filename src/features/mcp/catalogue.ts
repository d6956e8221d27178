/** The names by which one chat knows the servers' tools. A name that is given stays with its tool. */
import { hashOf } from '../../platform/files.ts';
import { BUILT_IN_TOOLS } from '../../tools/built-in/index.ts';
import type { ListedTool } from './listing.ts';
import type { McpServer } from './server.ts';

export const SEARCH_TOOL = 'search_mcp_tools';
export const CALL_TOOL = 'call_mcp_tool';

const MAX_NAME_LENGTH = 64;
const DIGEST_LENGTH = 6;
/** What every wire format takes. */
const PORTABLE_NAME = /^[a-zA-Z_][\w-]{0,63}$/;

/** Ours even while they are switched off, so that a rule or a grant for one never covers a server's tool. */
const RESERVED = [
  ...BUILT_IN_TOOLS.map(({ name }) => name),
  ...[SEARCH_TOOL, CALL_TOOL, 'run_command', 'update_file', 'ask_user', 'update_tasks', 'delegate_task'],
  ...['fetch_url', 'browser', 'duck_duck_go', 'duck_duck_go_scrape', 'generate_image', 'get_banana_docs'],
  ...['activate_skill', 'save_memory', 'list_memory', 'delete_memory'],
];

export interface NamedTool {
  /** What the model and the user's rules call it. */
  name: string;
  server: McpServer;
  tool: ListedTool;
}

/** The tool's own name, then with its server's, then a form that is valid and unique whatever the two are. */
function candidatesFor(server: string, tool: string): string[] {
  const digest = hashOf(`${server}\0${tool}`).slice(0, DIGEST_LENGTH);
  const stem = `${server}_${tool}`.replace(/[^\w-]/g, '_').replace(/^(?![a-zA-Z_])/, '_');

  return [tool, `${server}_${tool}`, `${stem.slice(0, MAX_NAME_LENGTH - DIGEST_LENGTH - 1)}_${digest}`];
}

export class Catalogue {
  /** By name in lower case, as rules ignore case. A claim without a tool is held for a server yet to connect. */
  private readonly claims = new Map<string, { server?: string; tool?: string }>();

  constructor(private readonly servers: () => readonly McpServer[]) {
    for (const name of RESERVED) {
      this.reserve(name);
    }
  }

  /** Keeps a name from every server, or from all but one. */
  reserve(name: string, server?: string): void {
    this.claims.set(name.toLowerCase(), { server });
  }

  /** In the order of the settings, so that an earlier server has the first choice of names. */
  list(): NamedTool[] {
    return this.servers().flatMap((server) =>
      server.listing.tools.flatMap((tool) => {
        const name = this.claim(server.name, tool.name);

        return name === undefined ? [] : { name, server, tool };
      }),
    );
  }

  private claim(server: string, tool: string): string | undefined {
    const candidates = candidatesFor(server, tool).filter((name) => PORTABLE_NAME.test(name));
    const held = candidates.find((name) => {
      const claim = this.claims.get(name.toLowerCase());

      return claim?.server === server && (claim.tool ?? tool) === tool;
    });
    const name = held ?? candidates.find((each) => !this.claims.has(each.toLowerCase()));

    if (name !== undefined) {
      this.claims.set(name.toLowerCase(), { server, tool });
    }

    return name;
  }
}
