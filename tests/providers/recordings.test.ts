import { describe, expect, test } from 'vitest';
import { argumentsOf, callsOf, textOf } from '../../src/protocol/messages.ts';
import { listModels } from '../../src/providers/vendors/models.ts';
import { codexHome } from './codex-home.ts';
import { ask, connect, connection, firstRetry, rawServer, result, user } from './conversation.ts';
import { exchangesIn, HAS_RECORDINGS, recordingNames } from './recorded.ts';
import { CASES, vendorFor } from './recorded-cases.ts';
import { readWithSdk } from './sdk-readers.ts';

const TAGS = 'ollama/tags.rig.yaml';

/** Gives the one recorded answer to every request. */
async function replay(name: string, index = 0, more = {}) {
  const exchange = exchangesIn(name)[index];
  const server = await rawServer((response, { url }) => {
    if (url === '/api/show' || url === '/oauth/token') {
      response.end('{"access_token":"renewed"}');
    } else {
      response.writeHead(exchange.status, { 'content-type': 'text/event-stream' }).end(exchange.body);
    }
  });
  const { providerHost } = codexHome(server.url);

  return { server, provider: connect(vendorFor(name), server.url, { providerHost, ...more }) };
}

/** The body that follows the recording's first reply, read back from JSON as a resumed chat's is. */
async function echoOf(name: string, more = {}) {
  const { provider, server } = await replay(name, 0, more);
  const message = JSON.parse(JSON.stringify((await ask(provider)).message));

  await ask(provider, [user('Hi'), message, ...callsOf(message).map(({ id }) => result(id)), user('More')]);

  return JSON.parse(server.requests.at(-1).body);
}

function eventsIn(name: string) {
  return [...exchangesIn(name)[0].body.matchAll(/^data: (\{.*)/gm)].map(([, json]) => JSON.parse(json));
}

/** The second request of a recording, which the provider accepted. */
function accepted(name: string) {
  return exchangesIn(name)[1].request;
}

const outcomes = Object.entries(CASES).flatMap(([name, list]) =>
  list.map((outcome, index) => ({ name, index, outcome })),
);
const replies = outcomes.filter(({ outcome }) => 'tokens' in outcome);

describe.skipIf(!HAS_RECORDINGS)('recordings in ../shared/recordings', () => {
  test('every exchange of every file has a case', () => {
    const counts = recordingNames().map((name) => [name, exchangesIn(name).length]);
    const cases = Object.entries(CASES).map(([name, list]) => [name, list.length]);

    expect(Object.fromEntries(counts)).toEqual({ ...Object.fromEntries(cases), [TAGS]: 1 });
  });

  test.each(replies)(
    '$name, reply $index, gives its text, calls and usage',
    async ({ name, index, outcome }) => {
      const {
        text: [opening, length] = ['', 0],
        calls = [],
        tokens,
        cost,
        thinks = false,
        stop = 'end',
      } = outcome;
      const { message, usage } = await ask((await replay(name, index)).provider);
      const [input, cacheRead, output] = tokens;

      expect(textOf(message).slice(0, opening.length)).toBe(opening);
      expect(textOf(message)).toHaveLength(length);
      expect(
        callsOf(message).map((call) => `${call.name} ${JSON.stringify(argumentsOf(call)) ?? 'malformed'}`),
      ).toEqual(calls);
      expect(callsOf(message).every(({ id }) => id)).toBe(true);
      expect(message.content.some((part) => part.type === 'reasoning' && part.text !== '')).toBe(thinks);
      expect(usage).toEqual({
        input,
        cacheRead,
        cacheWrite: 0,
        output,
        reportedCost: cost && expect.closeTo(cost, 9),
      });
      expect(message.stop).toBe(stop);
    },
  );

  test.each(replies)(
    "$name, reply $index, reads the same with the format's own SDK",
    async ({ name, index }) => {
      const { provider, server } = await replay(name, index);
      const { message, usage } = await ask(provider);
      const theirs = await readWithSdk(connection(vendorFor(name), server.url).vendor, server.url);

      expect({
        text: textOf(message),
        calls: callsOf(message).map((call) => [call.name, argumentsOf(call)]),
        promptTokens: usage.input + usage.cacheRead + usage.cacheWrite,
      }).toEqual(theirs);
    },
  );

  test.each(outcomes.filter(({ outcome }) => 'error' in outcome))(
    '$name fails as $outcome.error',
    async ({ name, index, outcome }) => {
      await expect(ask((await replay(name, index)).provider)).rejects.toMatchObject({
        code: outcome.error,
        message: expect.stringContaining(outcome.says),
      });
    },
  );

  test.each(outcomes.filter(({ outcome }) => 'retried' in outcome))(
    '$name, answer $index, is retried',
    async ({ name, index, outcome }) => {
      expect((await firstRetry((await replay(name, index)).provider)).reason).toContain(outcome.retried);
    },
  );

  test("Ollama's model list is read", async () => {
    const { server } = await replay(TAGS);
    const models = await listModels(connection('ollama', server.url), new AbortController().signal);

    expect(models).toEqual(expect.arrayContaining(['all-minilm:latest', 'qwen3:4b']));
  });

  describe('what is echoed', () => {
    test.each(['anthropic/thinking-tool-loop.rig.yaml', 'anthropic/parallel-tools.rig.yaml'])(
      '%s is what the API accepted',
      async (name) => {
        expect((await echoOf(name)).messages[1]).toEqual(accepted(name).messages[1]);
      },
    );

    test('redacted thinking goes back whole and in order', async () => {
      const name = 'anthropic/redacted-thinking.pydantic.yaml';
      const blocks = eventsIn(name).flatMap(({ content_block: block }) => (block?.data ? block : []));

      expect(blocks).toHaveLength(2);
      expect((await echoOf(name)).messages[1].content.slice(0, -1)).toEqual(blocks);
    });

    test("ChatGPT's reasoning and calls are what it accepted", async () => {
      const name = 'chatgpt/reasoning-tool-loop.rig.yaml';

      expect((await echoOf(name)).input.slice(2, 5)).toMatchObject(accepted(name).input.slice(1, 4));
    });

    test.each([
      'openai-responses/encrypted-reasoning-tools.vercel.chunks.txt',
      'openai-responses/error-400-orphan-reasoning.pydantic.yaml',
      'openai-responses/phase.vercel.chunks.txt',
      'lmstudio/responses-tool-call.vercel.chunks.txt',
    ])('%s goes back as its finished items', async (name) => {
      const items = eventsIn(name).flatMap(({ type, item }) =>
        type === 'response.output_item.done' ? item : [],
      );
      const echoed = (await echoOf(name)).input.filter(({ id }) => id);
      const withoutLogprobs = (key, value) => (key === 'logprobs' ? undefined : value);

      expect(echoed).toEqual(JSON.parse(JSON.stringify(items, withoutLogprobs)));
    });

    test.each([
      ['gemini/signature-tool-loop.pydantic.yaml', 'gemini-3-pro-preview', 'functionCall'],
      ['gemini/tool-call-signature.vercel.chunks.txt', 'gemini-3-pro-preview', 'functionCall'],
      ['gemini/thinking-tool-loop.rig.yaml', 'gemini-2.5-flash', 'functionCall'],
      ['gemini/text-trailing-signature.vercel.chunks.txt', 'gemini-3-pro-preview', 'text'],
    ])('%s keeps its signature on the part that it came on', async (name, model, kind) => {
      const signed = (parts) => parts.filter((part) => part.thoughtSignature);
      const sent = signed(eventsIn(name).flatMap(({ candidates }) => candidates[0].content.parts));

      expect(sent).toMatchObject([{ [kind]: expect.anything() }]);
      expect(signed((await echoOf(name, { model })).contents[1].parts)).toMatchObject(sent);
    });

    test.each([
      ['deepseek/reasoning-passback.rig.yaml', 'reasoning_content'],
      ['deepseek/reasoning-passback.rig.yaml', 'content'],
      ['mistral/parallel-tool-loop.rig.yaml', 'content'],
    ])('%s has the %s that the API accepted', async (name, field) => {
      expect((await echoOf(name)).messages[2][field]).toBe(accepted(name).messages[2][field]);
    });

    test("OpenRouter's details are merged, with the signature that came after them", async () => {
      const name = 'openrouter/signed-reasoning-tool-loop.rig.yaml';
      const [{ type, index, text, signature }] = accepted(name).messages[2].reasoning_details;

      expect((await echoOf(name)).messages[2].reasoning_details).toEqual([
        { type, index, text, signature, format: 'anthropic-claude-v1' },
      ]);
    });

    test("Mistral's thinking is one chunk, and its own call id is kept", async () => {
      const thought = 'The user is asking for 2+2. This is basic arithmetic. 2+2=4.';

      expect((await echoOf('mistral/thinking-chunks.vercel.chunks.txt')).messages[2].content).toEqual([
        { type: 'thinking', thinking: [{ type: 'text', text: thought }] },
        { type: 'text', text: '2 + 2 = 4' },
      ]);
      expect((await echoOf('mistral/tool-call-no-index.vercel.chunks.txt')).messages[3].tool_call_id).toBe(
        'gSIMJiOkT',
      );
    });

    test("Kimi's reasoning goes back with its call", async () => {
      const name = 'kimi/third-party-host-reasoning.fantasy.yaml';
      const deltas = eventsIn(name).map(({ choices }) => choices[0]?.delta ?? {});
      const reasoning = deltas.map((delta) => delta.reasoning_content || delta.reasoning).join('');

      expect(reasoning).toContain('Florence');
      expect((await echoOf(name)).messages[2].reasoning_content).toBe(reasoning);
    });

    test('a call that Gemini gave no id is paired with its result', async () => {
      const [, , reply, answer] = (await echoOf('gemini/compat-empty-call-id.pydantic.yaml')).messages;

      expect(reply).toMatchObject({ tool_calls: [{ id: answer.tool_call_id }] });
      expect(answer.tool_call_id).toMatch(/\w/);
    });
  });
});
