import type { ChatSettings } from '../protocol/log.ts';
import { createProvider } from '../providers/connect.ts';
import type { Provider } from '../providers/provider.ts';
import type { Configuration } from './configuration.ts';
import { connectionFor } from './connection.ts';
import type { Selection } from './selection.ts';

/** The model that a session talks to. */
export interface ActiveModel {
  provider: Provider;
  origin: { provider: string; model: string };
  /** What a resumed chat needs to reach the same model. It holds no secret. */
  remembered: Pick<ChatSettings, 'provider' | 'model' | 'baseUrl'>;
}

export async function activateModel(
  configuration: Configuration,
  selection: Selection,
): Promise<ActiveModel> {
  const connection = await connectionFor(selection, configuration.settings);
  const origin = { provider: connection.vendor.id, model: connection.model };
  const { origin: server, pathname } = new URL(connection.baseUrl);

  return {
    provider: createProvider(connection),
    origin,
    remembered: selection.baseUrlIsForThisRun ? { ...origin, baseUrl: server + pathname } : origin,
  };
}
