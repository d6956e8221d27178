/** Goes back to the model of a chat that Banana Code saved, where that can still be used. */

import type { ChatContext } from '../../engine/chat-context.ts';
import { vendorNamed } from '../../engine/configuration/known-vendors.ts';
import { type Choice, openChoice } from '../../engine/models/chat-models.ts';
import { modelsOnServer, serverFor } from '../../engine/models/connection.ts';
import { selectModel } from '../../engine/models/selection.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { AssistantMessage } from '../../protocol/messages.ts';

/** Undefined when nothing changes: flags come before a chat's own model, as for any chat. */
async function choiceFor(
  session: ChatContext,
  origin: AssistantMessage['origin'],
  signal: AbortSignal,
): Promise<Choice | undefined> {
  const { configuration } = session;
  const { provider, model, mode, workspace } = session.status;
  const selection = await selectModel(configuration, { resumed: { ...origin, mode, workspace } });

  if (selection?.model !== origin.model || (selection.vendor.id === provider && origin.model === model)) {
    return undefined;
  }

  const { vendor, key } = selection;

  if (vendor.needsKey && !key) {
    throw new BananaError('no_key', configuration.say('There is no key for {0}.', vendor.name));
  }

  if (vendor.isLocal) {
    const served = await modelsOnServer(serverFor(configuration, selection, signal));

    if (!served.includes(origin.model)) {
      throw new BananaError('not_found', configuration.say('{0} no longer has that model.', vendor.name));
    }
  }

  return openChoice(configuration, selection, session.emit, signal);
}

export async function restoreModel(session: ChatContext, signal: AbortSignal): Promise<void> {
  const { say, vendors } = session.configuration;
  const origin = session.chat.history.messages.findLast((message) => message.role === 'assistant')?.origin;

  if (!origin?.model || !vendorNamed(vendors, origin.provider)) {
    return;
  }

  try {
    const choice = await choiceFor(session, origin, signal);

    if (choice) {
      session.models.choose(choice);
      session.announce();
    }
  } catch (error) {
    const { provider, model } = session.status;
    const [before, now] = [`${origin.provider}/${origin.model}`, `${provider}/${model}`];

    session.tellOnce(
      'warning',
      `${say('This chat used {0}, and goes on with {1}.', before, now)} ${messageOf(error)}`,
    );
  }
}
