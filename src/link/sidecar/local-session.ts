/** Our side of an external engine's chat: its mode, its model and what that costs. The engine keeps the conversation. */

import { Chat } from '../../agent/log/chat.ts';
import { LogFile } from '../../agent/log/log-file.ts';
import type { HeldChat } from '../../agent/saved-chats/chat-store.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { type Choice, openChoice } from '../../engine/models/chat-models.ts';
import { Endpoint } from '../../engine/models/endpoint.ts';
import { hostSelection, NO_MODEL, selectModel } from '../../engine/models/selection.ts';
import { BananaError } from '../../protocol/errors.ts';
import { NOTHING_SPENT } from '../../protocol/spending.ts';
import { hostVendor } from '../../providers/host/vendor.ts';

const STAND_IN = 'engine';

class UnsavedLog extends LogFile {
  override append(): void {}
}

function refuseModelCall(): never {
  throw new BananaError('no_model', NO_MODEL);
}

/** It has no model until one is needed, since the engine may bring its own. `name` is shown in the model's place. */
export function unsavedChat(configuration: Configuration, id: string, name: string): [HeldChat, Choice] {
  const chat = new Chat(id, new UnsavedLog('', ''));
  const selection = hostSelection({ ...hostVendor(refuseModelCall), id: STAND_IN });
  const choice = { endpoint: new Endpoint(configuration, selection), model: name };

  return [{ chat, notices: [], release: (): void => {} }, choice];
}

export async function connectModel(session: ChatContext, signal: AbortSignal): Promise<void> {
  const { configuration } = session;
  const isConnected = (): boolean => session.status.provider !== STAND_IN;

  if (isConnected()) {
    return;
  }

  const selection = (await selectModel(configuration)) ?? refuseModelCall();
  const choice = await openChoice(configuration, selection, session.emit, signal);

  // Two calls may have come at once.
  if (isConnected()) {
    choice.endpoint.close();
  } else {
    session.models.choose(choice);
    session.announce();
  }
}

/** A turn on the engine's own model has a cost that we cannot know, which is not the same as none. */
export function noteUnknownCost(session: ChatContext): void {
  const { chat, configuration } = session;
  const origin = { provider: STAND_IN, model: STAND_IN };
  const bill = { usage: NOTHING_SPENT.usage, cost: null, savings: null };

  chat.append({ type: 'usage', at: new Date().toISOString(), purpose: 'chat', ...origin, ...bill });
  session.emit({ type: 'usage', spending: chat.spending });

  if (configuration.maxCost !== undefined) {
    session.tellOnce(
      'warning',
      configuration.say('The engine calls a model of its own, so the cap on cost cannot be enforced.'),
    );
  }
}
