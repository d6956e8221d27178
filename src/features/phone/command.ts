/** `/remotetooling`: pairs a phone by its code or by a QR code, or ends the pairing. */
import { hostname } from 'node:os';
import { renderUnicodeCompact } from 'uqr';
import type { CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import { relayUrlOf } from '../../remote/address.ts';
import { describeCause, RemoteError } from '../../remote/failures.ts';
import type { Level } from '../../remote/messages.ts';
import { claimCode, offerLink, type Pairing, type PairingOptions } from '../../remote/pairing.ts';
import type { Companion } from './companion.ts';
import { socketOptionsFor } from './network.ts';

const QUIET_ZONE_MODULES = 2;

/** Never a project's setting, since whoever serves the phone app can answer for the phone. */
function findRelay({ configuration, say }: CommandContext): string {
  const named =
    configuration.options.host.env.REMOTE_API_URL?.trim() || configuration.user.settings.remote?.relayUrl;

  if (!named) {
    throw new BananaError(
      'config',
      say(
        'No relay is set. Host one with "banana relay", and name it in REMOTE_API_URL, or as remote.relayUrl in {0}.',
        configuration.user.path,
      ),
    );
  }

  return relayUrlOf(named, say);
}

function pairByCode(
  { ask, say }: CommandContext,
  relayUrl: string,
  code: string,
  options: PairingOptions,
): Promise<Pairing> {
  async function confirm(checkNumber: string): Promise<boolean> {
    const answer = await ask({
      kind: 'confirm',
      title: say('Does the phone show the check number {0}?', checkNumber),
      details: say('If it shows another number or none, someone may be in between: answer No.'),
    });

    return answer === true;
  }

  return claimCode(relayUrl, code, { ...options, confirm });
}

/** `ending` closes the question when pairing ends, and ends pairing when the question is answered. */
function pairByLink(
  context: CommandContext,
  relayUrl: string,
  options: PairingOptions,
  ending: AbortController,
): Promise<Pairing> {
  const { session, configuration, say, signal } = context;
  const ask = session.asker(AbortSignal.any([signal, ending.signal]));

  function onLink(link: string): void {
    // The blocks take the colour of the text, which stands for white only on a dark screen.
    const invert = configuration.preferences.theme === 'light';
    const picture = renderUnicodeCompact(link, { border: QUIET_ZONE_MODULES, invert });

    void ask({
      kind: 'select',
      title: say('Scan this with the phone. It works once, for 5 minutes.'),
      details: configuration.preferences.plain ? link : `${picture}\n${link}`,
      options: [{ value: 'cancel', label: say('Cancel') }],
    }).then(() => ending.abort());
  }

  return offerLink(relayUrl, { ...options, onLink });
}

/** An empty answer asks for a QR code. */
function askForCode(
  { ask, emit, say }: CommandContext,
  { link }: Companion,
  relayUrl: string,
): Promise<string | null> {
  if (link) {
    const { peerName } = link.pairing;
    const text = link.isConnected
      ? say('Paired with {0}. A new pairing takes its place.', peerName)
      : say('Paired with {0}, but the relay cannot be reached. A new pairing takes its place.', peerName);

    emit({ type: 'notice', level: 'info', text });
  }

  emit({ type: 'notice', level: 'info', text: say('Open {0} on the phone for a code.', relayUrl) });

  return ask({ kind: 'text', title: say('The 6-character code, or nothing for a QR code') });
}

async function askForLevel({ ask, say }: CommandContext): Promise<Level | null> {
  const details = [
    say('Approve only: it sees replies, commands and diffs. It approves or denies a call, and stops a turn.'),
    say(
      'Full control: it also sees your prompts and what commands print. It sends messages, answers questions, changes mode and undoes. So whoever holds the unlocked phone can have code run on this computer.',
    ),
    say('Neither can turn on YOLO, change settings or rules, or use !.'),
  ];

  return (await ask({
    kind: 'select',
    title: say('What may the phone do?'),
    details: details.join('\n'),
    options: [
      { value: 'approve', label: say('Approve only') },
      { value: 'full', label: say('Full control') },
    ],
  })) as Level | null;
}

async function disconnect({ say }: CommandContext, companion: Companion): Promise<string> {
  const isTold = await companion.disconnect();

  if (isTold === false) {
    return say(
      'The pairing is erased here, so the phone can do nothing more. The relay cannot be reached: the phone keeps its chats until Banana gets through to tell it.',
    );
  }

  return isTold ? say('Mobile App disconnected. The pairing is erased.') : say('No phone is paired.');
}

async function pair(context: CommandContext, relayUrl: string, code: string): Promise<Pairing> {
  const ending = new AbortController();
  const signal = AbortSignal.any([context.signal, ending.signal]);
  const socketOptions = await socketOptionsFor(relayUrl, context.configuration.options.host.env, signal);
  const options = { name: hostname(), signal, socketOptions };

  try {
    return await (/^(qr)?$/i.test(code)
      ? pairByLink(context, relayUrl, options, ending)
      : pairByCode(context, relayUrl, code, options));
  } catch (error) {
    throw signal.aborted ? new RemoteError('cancelled') : error;
  } finally {
    ending.abort();
  }
}

export async function runRemoteTooling(
  context: CommandContext,
  argument: string,
  companion: Companion,
): Promise<CommandResult> {
  const { say } = context;

  if (argument.toLowerCase() === 'disconnect') {
    return { text: await disconnect(context, companion) };
  }

  const relayUrl = findRelay(context);
  const level = await askForLevel(context);
  const code = level && (argument || (await askForCode(context, companion, relayUrl)));

  if (level === null || code === null) {
    return { text: describeCause('cancelled', say) };
  }

  try {
    await companion.adopt({ ...(await pair(context, relayUrl, code.trim())), level });
  } catch (error) {
    if (!(error instanceof RemoteError)) {
      throw error;
    }

    const text = describeCause(error.reason, say);

    if (error.reason === 'cancelled') {
      return { text };
    }

    throw new BananaError(
      'config',
      error.reason === 'unreachable' ? `${text} ${relayUrl} ${error.detail}`.trim() : text,
    );
  }

  const hint = level === 'full' ? [say('To let it start chats, leave "banana remote" running.')] : [];

  return { text: [say('Mobile App connected!'), ...hint].join(' ') };
}
