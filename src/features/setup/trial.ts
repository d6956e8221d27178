/** Tests a choice with one small request, and asks what to do when that fails. */

import type { Choice } from '../../engine/models/chat-models.ts';
import { AUTO } from '../../engine/models/selection.ts';
import { BananaError, type Failure, failureOf } from '../../protocol/errors.ts';
import type { ModelRequest } from '../../providers/provider.ts';
import type { SetupContext } from './context.ts';

const HOSTED_SECONDS = 45;
/** A local model may have to be loaded first. */
const LOCAL_SECONDS = 180;

const REQUEST: ModelRequest = {
  system: 'This is a connection test.',
  tools: [],
  messages: [{ role: 'user', content: [{ type: 'text', text: 'Reply with the word OK.' }] }],
};

const REMEDIES = ['retry', 'change', 'other', 'keep'] as const;
type Remedy = (typeof REMEDIES)[number];

/** Resolves to what went wrong. The first word of an answer is proof enough, and nothing is retried. */
export async function tryChoice(
  { configuration: { say }, emit, signal }: SetupContext,
  choice: Choice,
): Promise<Failure | undefined> {
  const { vendor } = choice.endpoint.server;
  const model = choice.model === AUTO ? (vendor.auto?.fallback ?? AUTO) : choice.model;
  const seconds = vendor.isLocal ? LOCAL_SECONDS : HOSTED_SECONDS;
  const deadline = AbortSignal.timeout(seconds * 1000);
  const { provider } = choice.endpoint.activate(model);

  emit({ type: 'progress', progress: { label: say('Testing {0}', model) } });

  try {
    for await (const event of provider(REQUEST, AbortSignal.any([signal, deadline]))) {
      if (event.type === 'retry') {
        throw new BananaError('unavailable', `${event.reason}.`);
      }

      break;
    }

    emit({ type: 'notice', level: 'info', text: say('{0} answered the test.', model) });

    return undefined;
  } catch (error) {
    return deadline.aborted
      ? { code: 'unavailable', message: say('No answer came within {0} seconds.', seconds) }
      : failureOf(error);
  } finally {
    emit({ type: 'progress', progress: null });
  }
}

/** The remedy that suits the cause comes first. */
export async function askForRemedy(
  { configuration: { say }, ask, emit }: SetupContext,
  { code, message }: Failure,
): Promise<Remedy> {
  const retry = { value: 'retry', label: say('Try again') };
  const change = { value: 'change', label: say('Change the key, address or model') };
  const options = [
    ...(code === 'unavailable' || code === 'quota' ? [retry, change] : [change, retry]),
    { value: 'other', label: say('Choose another provider') },
    { value: 'keep', label: say('Keep it anyway') },
  ];

  emit({ type: 'notice', level: 'warning', text: message });

  const answer = await ask({ kind: 'select', title: say('The test failed. What now?'), options });

  return REMEDIES.find((remedy) => remedy === answer) ?? 'other';
}
