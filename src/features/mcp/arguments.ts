/** The grammar of `banana mcp`. */

import { InvalidArgumentError, Option } from 'commander';
import type { Subcommand } from '../../engine/command.ts';
import type { Configure } from '../../engine/feature.ts';
import type { McpEntry } from './settings.ts';
import type { McpRequest } from './subcommand.ts';

type Pairs = Record<string, string>;

interface AddFlags {
  env?: Pairs;
  header?: Pairs;
  transport?: McpEntry['type'];
  project?: boolean;
}

function pairParser(separator: string, example: string): (text: string, earlier?: Pairs) => Pairs {
  return (text, earlier): Pairs => {
    const [name = '', ...value] = text.split(separator);

    if (name.trim() === '' || value.length === 0) {
      throw new InvalidArgumentError(`Give one like ${example}.`);
    }

    return { ...earlier, [name.trim()]: value.join(separator).trim() };
  };
}

export function addMcpCommands(
  program: Parameters<Subcommand>[0],
  chooseRun: Parameters<Subcommand>[1],
  configure: Configure,
): void {
  const choose = (request: McpRequest, flags: { trust?: boolean }): void =>
    chooseRun(
      async (...given) => (await import('./subcommand.ts')).runMcpCommand(request, configure, ...given),
      flags,
    );
  const mcp = program.command('mcp').description('add, list and remove MCP servers, and sign in to them');
  const trust = ['--trust', "include the project's servers without asking"] as const;
  const project = ['--project', "change the project's .banana/mcp.json, not your own file"] as const;
  const add = mcp
    .command('add <name> <command-or-url> [args...]')
    .description('add a server; put -- before a command that has options')
    .option('-e, --env <NAME=value>', 'a variable for a command', pairParser('=', 'NAME=value'))
    .option('-H, --header <Name: value>', 'a header for a URL', pairParser(':', '"Name: value"'))
    .addOption(new Option('-t, --transport <type>', 'default: detected').choices(['stdio', 'http', 'sse']))
    .option(...project);

  add.action((name: string, target: string, args: string[], flags: AddFlags) => {
    const { env, header: headers, transport: type } = flags;
    const isUrl = type ? type !== 'stdio' : /^https?:\/\//i.test(target);

    if (isUrl ? env || args.length > 0 : headers) {
      add.error('error: a URL takes only --header, and a command only --env and arguments.');
    }

    const entry = isUrl ? { type, url: target, headers } : { command: target, args, env };

    choose({ action: 'add', name, entry, project: flags.project }, {});
  });

  mcp
    .command('list')
    .description('connect to each server, and show its state')
    .option(...trust)
    .action((flags) => choose({ action: 'list' }, flags));

  mcp
    .command('remove <name>')
    .description('remove a server')
    .option(...project)
    .action((name: string, flags) => choose({ action: 'remove', name, project: flags.project }, {}));

  for (const [action, description] of [
    ['login', 'sign in to a server in the browser'],
    ['logout', "forget a server's tokens"],
  ] as const) {
    mcp
      .command(`${action} <name>`)
      .description(description)
      .option(...trust)
      .action((name: string, flags) => choose({ action, name }, flags));
  }
}
