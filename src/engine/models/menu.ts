/** The models that a provider offers for a chat. */
import { BananaError } from '../../protocol/errors.ts';
import { lookUp, modelsOnServer, type Server } from './connection.ts';

export function chatModelsOnServer(server: Server): Promise<string[]> {
  return (
    server.vendor.listModels?.() ??
    lookUp(server, ({ listChatModels }, signal) => listChatModels(server, signal))
  );
}

/** The provider's own list, with the row's models first. `known` stands in where no list can be had. */
export async function menuOf(
  server: Server,
  known: readonly string[] = server.vendor.models,
): Promise<readonly string[]> {
  if (known.length === 0) {
    return modelsOnServer(server);
  }

  try {
    const listed = await chatModelsOnServer(server);
    const usual = server.vendor.models.filter((id) => listed.includes(id));

    return listed.length > 0 ? [...new Set([...usual, ...listed])] : known;
  } catch (error) {
    if (error instanceof BananaError) {
      return known;
    }

    throw error;
  }
}
