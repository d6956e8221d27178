/** A chat with a scripted model that counts tokens, and refuses what does not fit its window. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { read } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { RecordedRequest, Reply, ServerOptions } from '../../support/model-server/index.ts';

export const SUMMARY = '## Goal\nShip it.\n## Failed\nThe regex approach.\n## Next\nTry a parser.';

export const isForSummary = ({ system }: RecordedRequest) => system.startsWith('You write the summary');
export const tokensOf = ({ raw }: RecordedRequest) => Math.ceil(Buffer.byteLength(raw) / 4);
export const textIn = (request?: RecordedRequest) =>
  request?.messages.map(({ text }) => text).join('\n') ?? '';
export const prose = (mark: string, tokens: number) => `${mark} ${'and '.repeat(tokens)}end of ${mark}`;

/** Each takes about 900 tokens to read. */
const FILES = Object.fromEntries(
  Array.from({ length: 60 }, (_, index) => [
    `f${index}`,
    `secret-${index}-x\n${`${'word '.repeat(19)}\n`.repeat(35)}`,
  ]),
);

/** Reads a file at each step, with `words` of talk that no blanking removes. */
export function reading(steps: number, words = 0) {
  return (step: number): Reply =>
    step < steps
      ? { reasoning: 'Hm.', text: prose(`step-${step}`, words), calls: [read(`f${step}`)] }
      : { text: 'Done.' };
}

interface Setting {
  reply(step: number, request: RecordedRequest): Reply;
  summary?(request: RecordedRequest): Reply;
  window?: number;
  /** Whether the settings give the window. */
  isKnown?: boolean;
  provider?: string;
  model?: string;
  config?: object;
  files?: Record<string, string>;
  server?: ServerOptions;
  answer?: NonNullable<Parameters<typeof openChat>[2]>['answer'];
}

export async function smallWindow(setting: Setting) {
  const { window = 16_000, isKnown = true, provider = 'claude', model } = setting;
  const machine = createMachine({ ...FILES, ...setting.files });
  const state = { window, step: 0, overflows: 0 };
  const server = await modelServer((request) => {
    const input = tokensOf(request);

    if (input > state.window) {
      state.overflows += 1;

      return {
        fail: { status: 400, message: `prompt is too long: ${input} tokens > ${state.window} maximum` },
      };
    }

    const reply = isForSummary(request)
      ? (setting.summary?.(request) ?? { text: SUMMARY })
      : setting.reply(state.step++, request);

    return { usage: { input, output: Math.ceil(JSON.stringify(reply).length / 4) }, ...reply };
  }, setting.server);

  machine.configure({
    provider,
    model,
    providers: { [provider]: { baseUrl: server.url, ...(isKnown && { contextWindow: window }) } },
    ...setting.config,
  });

  const open = (resume?: true) =>
    openChat(machine, server, { yolo: true, choice: {}, resume, answer: setting.answer });
  const directory = join(machine.configDirectory, 'chats');
  const logPath = () => join(directory, readdirSync(directory).find((name) => name.endsWith('.jsonl')) ?? '');
  const log = () => readFileSync(logPath(), 'utf8');

  return {
    machine,
    server,
    state,
    open,
    log,
    logPath,
    chat: await open(),
    compactions: () =>
      log()
        .split('\n')
        .filter((line) => line.startsWith('{"type":"compaction",'))
        .map((line) => JSON.parse(line)),
    summaryRequests: () => server.requests.filter(isForSummary),
    last: () => server.requests.at(-1),
  };
}
