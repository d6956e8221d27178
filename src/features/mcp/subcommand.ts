/** `banana mcp`, which opens no chat. */

import { loadWithoutAsking } from '../../engine/configuration/configuration.ts';
import type { EngineOptions } from '../../engine/configuration/options.ts';
import { FolderTrust } from '../../engine/configuration/trust.ts';
import { EXIT_CODES } from '../../frontends/exit-codes.ts';
import { diagnosticPrinter, print, printDiagnostic } from '../../frontends/headless.ts';
import type { McpRequest } from './arguments.ts';
import { addServer, removeServer } from './editing.ts';
import { McpService } from './service.ts';
import { describeServers } from './wording.ts';

export async function runMcpCommand(request: McpRequest, options: EngineOptions): Promise<number> {
  const configuration = await loadWithoutAsking(options, printDiagnostic);

  if (request.action === 'add' || request.action === 'remove') {
    print(
      await (request.action === 'add'
        ? addServer(configuration, request)
        : removeServer(configuration, request)),
    );

    return EXIT_CODES.done;
  }

  const ask = async (): Promise<null> => null;
  const emit = diagnosticPrinter();
  const service = new McpService({ configuration, trust: new FolderTrust(configuration), ask, emit });

  try {
    await service.load(ask);

    if (request.action === 'list') {
      await service.connect({ quietly: true });
      print(describeServers(configuration, service.statuses));

      return service.hasFaults ? EXIT_CODES.usage : EXIT_CODES.done;
    }

    print(
      await (request.action === 'login'
        ? service.login(request.name, { emit, signal: new AbortController().signal })
        : service.logout(request.name)),
    );

    return EXIT_CODES.done;
  } finally {
    await service.close();
  }
}
