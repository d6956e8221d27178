/** `/voice`: sets the service up, takes audio from the microphone or a file, and sends what was said. */
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { saveKey } from '../../config/credentials.ts';
import type { Change } from '../../config/save.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { checkedUrl } from '../../engine/models/connection.ts';
import { statusOf } from '../../platform/files.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { typedPath } from '../../workspace/typed-path.ts';
import { findRecorder } from './recorder.ts';
import { GROQ_MODELS, GROQ_URL, isGroq, keyName, type SpeechServer, voiceService } from './speech-server.ts';
import { type Audio, checkAudio, transcribe } from './transcribe.ts';

function serviceAt(configuration: Configuration, address: string | undefined): Promise<SpeechServer> {
  const { settings, directories, options } = configuration;
  const baseUrl = address?.trim() && checkedUrl(address.trim());

  return voiceService({ ...settings.voice, baseUrl }, directories, options.host.env);
}

async function askForAddress({ configuration, ask, say }: CommandContext): Promise<string | null> {
  const choice = await ask({
    kind: 'select',
    title: say('Who should transcribe your voice?'),
    options: [
      { value: 'groq', label: 'Groq', hint: say('hosted, needs a key') },
      {
        value: 'other',
        label: say('Another server'),
        hint: say('whisper.cpp, or any with the OpenAI endpoint'),
      },
    ],
  });

  if (choice !== 'other') {
    return choice && GROQ_URL;
  }

  const initial = configuration.settings.voice?.baseUrl;

  return (await ask({ kind: 'text', title: say('Server address'), initial }))?.trim() || null;
}

async function askForKey({ ask, say }: CommandContext, service: SpeechServer): Promise<string | null> {
  const isNeeded = isGroq(service.baseUrl) && !service.apiKey;
  const optional = service.apiKey
    ? say('API key (leave blank to keep the one in use)')
    : say('API key (leave blank for none)');
  const answer = await ask({ kind: 'text', title: isNeeded ? say('Groq API key') : optional, secret: true });

  return isNeeded ? answer?.trim() || null : (answer?.trim() ?? null);
}

function askForModel({ ask, say }: CommandContext, { baseUrl, model }: SpeechServer): Promise<string | null> {
  const title = say('Whisper model');

  return isGroq(baseUrl)
    ? ask({ kind: 'select', title, options: GROQ_MODELS.map((value) => ({ value, label: value })) })
    : ask({ kind: 'text', title, initial: model });
}

/** Resolves to false, with nothing saved, when the user backs out. */
async function setUp(context: CommandContext): Promise<boolean> {
  const { configuration, saveSettings } = context;
  const address = await askForAddress(context);
  const service = address ? await serviceAt(configuration, address) : null;
  const key = service && (await askForKey(context, service));
  const model = service && key !== null ? await askForModel(context, service) : null;

  if (!service || model === null) {
    return false;
  }

  const { baseUrl } = service;
  const old = configuration.user.settings.voice;
  const changes: Change[] = [[['voice', 'model'], model.trim() || service.model]];

  if (!isGroq(baseUrl) || old?.baseUrl) {
    changes.push([['voice', 'baseUrl'], isGroq(baseUrl) ? undefined : baseUrl]);
  }

  if (key) {
    await saveKey(configuration.directories, keyName(baseUrl), key);
  }

  // A key in the settings would win over the new one.
  if (key && isGroq(baseUrl) && old?.groqApiKey) {
    changes.push([['voice', 'groqApiKey'], undefined]);
  }

  await saveSettings(changes);

  return true;
}

async function readAudio({ session, say }: CommandContext, argument: string): Promise<Audio> {
  const path = typedPath(session.workspace, argument);
  const status = statusOf(path);

  if (!status?.isFile()) {
    throw new BananaError('not_found', say('There is no file at {0}.', path));
  }

  checkAudio(basename(path), status.size);

  return { name: basename(path), bytes: await readFile(path) };
}

/** Resolves to undefined when the user discards it. One that stopped by itself may be of a forgotten microphone. */
async function record(
  { session, say, signal, ask: askInChat }: CommandContext,
  recorder: ReturnType<typeof findRecorder>,
): Promise<Audio | undefined> {
  const over = new AbortController();
  const ask = session.asker(AbortSignal.any([signal, over.signal]));
  let isDismissed = false;
  let isEntered = false;

  void ask({ kind: 'text', title: say('Recording. Press Enter to send, or Esc to discard.') }).then(
    (answer) => {
      isDismissed = answer === null && !over.signal.aborted;
      isEntered = answer !== null;
      over.abort();
    },
  );

  try {
    const audio = await recorder(over.signal);

    over.abort();

    const isWanted =
      isEntered ||
      (!isDismissed &&
        (await askInChat({ kind: 'confirm', title: say('The recording has stopped. Send it?') })));

    return isWanted ? audio : undefined;
  } catch (error) {
    if (isDismissed) {
      return undefined;
    }

    throw error;
  } finally {
    over.abort();
  }
}

async function transcribeAndSend(
  context: CommandContext,
  service: SpeechServer,
  audio: Audio,
): Promise<CommandResult> {
  const { emit, say, signal } = context;

  emit({ type: 'progress', progress: { label: say('Transcribing') } });

  try {
    const text = await transcribe(service, audio, signal);

    return { text, send: { text, literal: true } };
  } catch (error) {
    if (signal.aborted) {
      return { text: say('Nothing was sent.') };
    }

    throw error;
  } finally {
    emit({ type: 'progress', progress: null });
  }
}

/** A recording is nowhere else, so it is kept for as long as the user wants to try. */
async function sendRecording(
  context: CommandContext,
  service: SpeechServer,
  audio: Audio,
): Promise<CommandResult> {
  const { ask, say } = context;

  try {
    return await transcribeAndSend(context, service, audio);
  } catch (error) {
    if (await ask({ kind: 'confirm', title: say('Try this recording again?'), details: messageOf(error) })) {
      return sendRecording(context, service, audio);
    }

    throw error;
  }
}

export async function runVoice(context: CommandContext, argument: string): Promise<CommandResult> {
  const { configuration, session, say } = context;
  const currentService = (): Promise<SpeechServer> =>
    serviceAt(configuration, configuration.settings.voice?.baseUrl);

  if (argument.toLowerCase() === 'setup') {
    return { text: (await setUp(context)) ? say('Voice is set up.') : say('Voice settings are unchanged.') };
  }

  // A wrong file or a missing recorder is found before anybody has to look for a key.
  const source = argument ? await readAudio(context, argument) : findRecorder(session.workspace.env, say);
  const { baseUrl, apiKey } = await currentService();

  if (isGroq(baseUrl) && !apiKey && !(await setUp(context))) {
    return { text: say('Voice needs a Groq key or a server of your own. Run /voice setup.') };
  }

  const audio = typeof source === 'function' ? await record(context, source) : source;
  const send = typeof source === 'function' ? sendRecording : transcribeAndSend;

  return audio ? send(context, await currentService(), audio) : { text: say('Nothing was sent.') };
}
