import { isBetaOn } from '../../config/betas.ts';
import type { Command, CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { McpService } from './service.ts';
import { waitAtMost } from './waiting.ts';
import { describeServer, describeServers } from './wording.ts';

/** After this, a server that is slow to come back is shown as connecting. */
const RECONNECT_WAIT_MS = 10_000;

async function reconnect(service: McpService, { ask, signal }: CommandContext, name?: string): Promise<void> {
  await service.load(ask, name);

  if (name !== undefined) {
    service.named(name);
  }

  await waitAtMost(service.connect({ quietly: true }), RECONNECT_WAIT_MS, signal);
}

export function mcpCommand(open: () => Promise<McpService>): Command {
  async function run(context: CommandContext, argument: string): Promise<CommandResult> {
    const { configuration, say } = context;
    const [, action = argument, name] = /^(reconnect|login|logout)(?:\s+(.+))?$/i.exec(argument) ?? [];

    if (!isBetaOn(configuration.settings, 'mcp_support')) {
      return { text: say('MCP is off. Turn on mcp_support in /beta.') };
    }

    switch (action.toLowerCase()) {
      case '':
        break;
      case 'reconnect':
        await reconnect(await open(), context, name);
        break;
      case 'login':
      case 'logout': {
        if (name === undefined) {
          throw new BananaError('invalid_input', say('Name the server: /mcp {0} <name>.', action));
        }

        const service = await open();

        return { text: await (/in$/i.test(action) ? service.login(name, context) : service.logout(name)) };
      }
      default:
        return { text: describeServer((await open()).named(argument).status, say, true) };
    }

    const hint = say('Use /mcp <name>, /mcp reconnect [name], /mcp login <name> or /mcp logout <name>.');

    return { text: `${describeServers(configuration, (await open()).statuses)}\n${hint}` };
  }

  return { name: '/mcp', description: 'Show the MCP servers, reconnect them or sign in', run };
}
