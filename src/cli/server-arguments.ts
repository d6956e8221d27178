/** The grammar of the commands that serve other programs. */

import type { Command } from 'commander';
import type { Mode, ThemeName } from '../protocol/chat.ts';

export interface ApiFlags {
  /** The port, as it was typed. */
  api?: string | true;
  host?: string;
  expose?: boolean;
  auth: boolean;
}

export interface RelayFlags {
  port?: string;
  host?: string;
  redis?: string;
  cert?: string;
  key?: string;
  behindProxy?: boolean;
  store?: string;
  allowPush?: string[];
}

export type ServerInvocation =
  | { command: 'api'; flags: SharedFlags & ApiFlags }
  | { command: 'core'; flags: SharedFlags & { hostLlm?: boolean; hostShell?: boolean; echo: boolean } }
  | { command: 'acp'; flags: SharedFlags }
  | { command: 'relay'; flags: SharedFlags & RelayFlags };

export function withApiFlags(program: Command): Command {
  return program
    .option('--api [port]', 'serve the HTTP and WebSocket API (default port: 3000)')
    .option('--host <address>', "the API's address (default: 127.0.0.1); beats --expose")
    .option('--expose', 'serve the API on every network interface')
    .option('--no-auth', 'deprecated: serve the API with no token');
}

export function apiInvocation(flags: SharedFlags & ApiFlags): ServerInvocation | undefined {
  return flags.api === undefined ? undefined : { command: 'api', flags };
}

export function addServerCommands(
  program: Command,
  withSharedFlags: (command: Command) => Command,
  choose: (invocation: ServerInvocation) => void,
): void {
  const core = withSharedFlags(program.command('core').description('serve the engine on stdin and stdout'))
    .option('--host-llm', 'send model calls to the client')
    .option('--no-echo', "with --host-llm: do not send the model's text back, as the client has shown it")
    .option('--host-shell', 'send commands to the client');
  const acp = withSharedFlags(
    program.command('acp').description('serve an editor, over the Agent Client Protocol'),
  );
  const relay = program
    .command('relay')
    .description('serve the phone app, and pass sealed messages to and from it')
    .option('--port <number>', 'port (default: 8787)')
    .option('--host <address>', 'address (default: 127.0.0.1)')
    .option('--redis <url>', 'share the load with other relays through this Redis')
    .option('--cert <path>', 'TLS certificate, as PEM')
    .option('--key <path>', "the certificate's private key, as PEM")
    .option('--behind-proxy', 'trust the X-Forwarded headers of a TLS proxy in front')
    .option('--store <directory>', 'where pairings are kept without Redis')
    .option(
      '--allow-push <origin...>',
      'also send notifications to this push service, though it is not public',
    );

  core.action(() => choose({ command: 'core', flags: core.optsWithGlobals() }));
  acp.action(() => choose({ command: 'acp', flags: acp.optsWithGlobals() }));
  relay.action(() => choose({ command: 'relay', flags: relay.opts() }));
}

export interface SharedFlags {
  resume?: string | true;
  yolo?: boolean;
  sandbox?: boolean;
  trust?: boolean;
  check?: string;
  prove?: boolean;
  maxCost?: number;
  provider?: string;
  model?: string;
  promptMode?: Mode;
  theme?: ThemeName;
  sidecar?: string;
  worktree?: boolean;
  llmBackend?: string;
  llmUrl?: string;
  llmKey?: string;
  llmModel?: string;
  llmTargetPort?: string;
}
