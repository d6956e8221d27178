/** `banana mcp`, which opens no chat. */

import type { SubcommandOutput } from '../../engine/command.ts';
import { loadWithoutAsking } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { FolderTrust } from '../../engine/configuration/trust.ts';
import type { Configure } from '../../engine/feature.ts';
import { addServer, removeServer } from './editing.ts';
import { McpService } from './service.ts';
import type { McpEntry } from './settings.ts';
import { describeServers } from './wording.ts';

export type McpRequest =
  | { action: 'list' }
  | { action: 'add'; name: string; entry: McpEntry; project?: boolean }
  | { action: 'remove'; name: string; project?: boolean }
  | { action: 'login' | 'logout'; name: string };

export async function runMcpCommand(
  request: McpRequest,
  configure: Configure,
  options: EngineOptions,
  { print, warn, emit }: SubcommandOutput,
): Promise<boolean> {
  const configuration = await loadWithoutAsking(options, warn);

  if (request.action === 'add' || request.action === 'remove') {
    print(
      await (request.action === 'add'
        ? addServer(configuration, request)
        : removeServer(configuration, request)),
    );

    return true;
  }

  const ask = async (): Promise<null> => null;
  const services = { configuration, trust: new FolderTrust(configuration), ask, emit };
  const service = new McpService(services);

  try {
    await configure(services);
    await service.load(ask);

    if (request.action === 'list') {
      await service.connect({ quietly: true });
      print(describeServers(configuration, service.statuses));

      return !service.hasFaults;
    }

    print(
      await (request.action === 'login'
        ? service.login(request.name, { emit, signal: new AbortController().signal })
        : service.logout(request.name)),
    );

    return true;
  } finally {
    await service.close();
  }
}
