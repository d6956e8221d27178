import fc from 'fast-check';
import { expect, test } from 'vitest';
import { callsOf, type Message, textOf } from '../../src/protocol/messages.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Reply } from '../support/model-server/index.ts';
import { codexHome } from './codex-home.ts';
import { ask, connect, result, user } from './conversation.ts';

/** Every wire format and dialect, and second models of the vendors that sign their reasoning. */
const SPEAKERS = [
  { vendor: 'claude' },
  { vendor: 'claude', model: 'claude-opus-4-7' },
  { vendor: 'openai' },
  { vendor: 'openai', model: 'gpt-5.4' },
  { vendor: 'chatgpt', dialect: 'chatgpt' },
  { vendor: 'gemini' },
  { vendor: 'gemini', model: 'gemini-2.5-flash' },
  { vendor: 'gemini-compat', dialect: 'gemini-compat' },
  { vendor: 'claude-compat' },
  { vendor: 'mistral', dialect: 'mistral' },
  { vendor: 'deepseek', dialect: 'deepseek' },
  { vendor: 'kimi', dialect: 'kimi' },
  { vendor: 'openrouter', dialect: 'openrouter', model: 'anthropic/claude-sonnet-5.5' },
  { vendor: 'llm-server' },
  { vendor: 'ollama' },
].map((speaker) => ({ ...speaker, name: [speaker.vendor, speaker.model].join(' ').trim() }));

const IMAGE = { type: 'image' as const, mimeType: 'image/png', base64: 'UElYRUxT' };
const INTERRUPTED = 'The user interrupted.';

const anyStep = fc.record({
  reasons: fc.boolean(),
  speaks: fc.boolean(),
  callIds: fc.array(fc.constantFrom('', 'functions.read_file:0', 'gSIMJiOkT', `call_${'x'.repeat(59)}`), {
    maxLength: 3,
  }),
  image: fc.constantFrom('none', 'in result', 'from user'),
  interrupt: fc.constantFrom('none', 'in reply', 'in calls'),
});

/** Every run has these, whatever else it draws. */
const HARD_STEPS = [
  {
    reasons: true,
    speaks: true,
    callIds: ['', 'functions.read_file:0'],
    image: 'in result',
    interrupt: 'none',
  },
  { reasons: true, speaks: true, callIds: [], image: 'from user', interrupt: 'in reply' },
  { reasons: true, speaks: false, callIds: ['a', 'b'], image: 'none', interrupt: 'in calls' },
];

async function join({ vendor, dialect, model, name }, next: () => Reply) {
  const server = await modelServer(next, { dialect });
  const providerHost = vendor === 'chatgpt' ? codexHome(server.url).providerHost : undefined;

  return {
    name,
    vendor,
    server,
    provider: connect(vendor, server.url, { providerHost, ...(model && { model }) }),
  };
}

/** A model gets its own ids back, so no server makes one that it would itself refuse. */
function idMadeBy({ vendor }, id: string) {
  if (/^(claude|openai|chatgpt)$/.test(vendor)) {
    return id.replace(/[^\w-]/g, '_');
  }

  return /^(kimi|gemini|ollama|mistral)$/.test(vendor) ? id : id.slice(0, 40);
}

/** What the loop adds to the chat after a reply. */
function aftermath(reply, { image, interrupt }, mark: string): Message[] {
  const words = user(`said-${mark}`);
  const fromUser = image === 'from user' ? { ...words, content: [...words.content, IMAGE] } : words;

  if (interrupt === 'in reply') {
    const content = reply.content.filter(({ type }) => type === 'text');

    return [{ ...reply, content, stop: 'interrupted' }, user(INTERRUPTED), fromUser];
  }

  const results = callsOf(reply).map(({ id }, index) => {
    const answer = result(id, `result-${mark}-${index}`, { isError: interrupt === 'in calls' });

    return image === 'in result' ? { ...answer, content: [...answer.content, IMAGE] } : answer;
  });
  const goesOn = results.length > 0 && interrupt === 'none' && image !== 'from user';

  return [reply, ...results, ...(goesOn ? [] : [fromUser])];
}

/** Every word, call and result of the history reached the server, in order. */
function expectWhole(request, history: Message[]) {
  const marks = (texts: string[]) => texts.join(' ').match(/(said|text|result|path)-[\d-]+/g);
  const kept = history.flatMap((message) => [
    textOf(message),
    ...(message.role === 'assistant' ? callsOf(message).map((call) => call.arguments) : []),
  ]);
  const seen = request.messages.flatMap(({ text, calls = [] }) => [
    text,
    ...calls.map(({ args }) => args.path),
  ]);
  const images = history.flatMap(({ content }) => content).filter(({ type }) => type === 'image');

  expect(marks(seen)).toEqual(marks(kept));
  expect(request.raw.split(IMAGE.base64)).toHaveLength(images.length + 1);
}

const pairs = SPEAKERS.flatMap((first) =>
  SPEAKERS.filter((other) => other !== first).map((second) => ({ first, second })),
);

test.each(pairs.map((pair, seed) => ({ ...pair, seed })))(
  'a chat moves from $first.name to $second.name and back, and keeps everything',
  async ({ first, second, seed }) => {
    let next: Reply = {};
    const speakers = [await join(first, () => next), await join(second, () => next)];
    const leg = fc.array(anyStep, { minLength: 1, maxLength: 2 });

    await fc.assert(
      fc.asyncProperty(fc.tuple(leg, leg, leg), async (legs) => {
        const history = [user('said-0')];

        for (const [turn, steps] of legs.entries()) {
          const { provider, server } = speakers[turn % 2];

          for (const [index, step] of steps.entries()) {
            const mark = `${turn}-${index}`;

            next = {
              reasoning: step.reasons ? `thought of speaker ${turn % 2}` : '',
              text: step.speaks ? `text-${mark}` : '',
              calls: step.callIds.map((id, call) => ({
                id: idMadeBy(speakers[turn % 2], id),
                name: 'read_file',
                args: { path: `path-${mark}-${call}` },
              })),
            };

            const { message } = await ask(provider, history);

            expectWhole(server.requests.at(-1), history);
            expect(server.requests.at(-1).raw).not.toContain(`thought of speaker ${1 - (turn % 2)}`);
            history.push(...aftermath(message, step, mark));
          }
        }
      }),
      { seed, numRuns: 3, examples: [[[HARD_STEPS, HARD_STEPS, HARD_STEPS.slice(0, 1)]]] },
    );

    expect(speakers.flatMap(({ server }) => server.refusals)).toEqual([]);
  },
);
