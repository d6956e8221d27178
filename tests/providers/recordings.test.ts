/** Real providers' answers, replayed from a folder beside the checkout. */
import { existsSync, readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { callsOf, textOf } from '../../src/protocol/messages.ts';
import { listModels } from '../../src/providers/models.ts';
import { ask, connect, connection, rawServer, result, user } from './conversation.ts';

const FOLDER = new URL('../../../shared/recordings/', import.meta.url);

function exchangesIn(name: string): { status: number; body: string; request?: string }[] {
  const text = readFileSync(new URL(name, FOLDER), 'utf8');

  if (name.endsWith('.chunks.txt')) {
    return [
      {
        status: 200,
        body: text
          .split('\n')
          .map((line) => `data: ${line}\n\n`)
          .join(''),
      },
    ];
  }

  if (name.endsWith('.json')) {
    return [{ status: 400, body: text }];
  }

  if (name.endsWith('.rig.yaml')) {
    return loadAll(text).map(({ when, then }) => ({
      status: then.status,
      body: then.body,
      request: when.body,
    }));
  }

  return loadAll(text)[0].interactions.map(({ response }) => ({
    status: response.code ?? response.status.code,
    body: response.body?.string ?? response.body ?? JSON.stringify(response.parsed_body),
  }));
}

async function replay(name: string) {
  const exchanges = exchangesIn(name);
  const wire = ['anthropic', 'ollama'].find((folder) => name.startsWith(folder)) ?? 'chat-completions';
  let played = 0;

  const server = await rawServer((response, { url }) => {
    const { status, body } = url === '/api/show' ? { status: 404, body: '' } : exchanges[played++];

    response.writeHead(status).end(body);
  });

  return { server, exchanges, provider: connect(wire, server.url) };
}

const labels = ['lookup_harbor_label', 'lookup_orchard_label'];

describe.skipIf(!existsSync(FOLDER))('recordings in ../shared/recordings', () => {
  // The counts are uncached input, cached input and output.
  test.each([
    ['anthropic/tool-no-args.vercel.chunks.txt', ['updateIssueList'], [565, 0, 48]],
    ['anthropic/parallel-tools.rig.yaml', labels, [700, 0, 70]],
    ['anthropic/cache-read-usage.rig.yaml', [], [28, 1425, 13]],
    ['openai-chat/parallel-tools.fantasy.yaml', ['add', 'multiply'], [106, 0, 50]],
    ['llamacpp/parallel-tools.rig.yaml', labels, [286, 0, 42]],
    ['qwen/tool-call-blank-ids.vercel.chunks.txt', ['weather'], [295, 0, 22]],
    ['deepseek/reasoning-parallel-tools.rig.yaml', ['get_weather', 'get_air_quality'], [108, 384, 108]],
    ['openrouter/signed-reasoning-tool-loop.rig.yaml', ['lookup'], [635, 0, 113]],
    ['ollama/thinking-parallel-tools.rig.yaml', labels, [262, 0, 473]],
  ])('%s gives its calls and token counts', async (name, names, [input, cacheRead, output]) => {
    const { message, usage, retries } = await ask((await replay(name)).provider);

    expect(callsOf(message).map((call) => call.name)).toEqual(names);
    expect(usage).toMatchObject({ input, cacheRead, cacheWrite: 0, output });
    expect(message.stop).toBe('end');
    expect(retries).toEqual([]);

    for (const call of callsOf(message)) {
      expect(JSON.parse(call.arguments || '{}')).toBeTypeOf('object');
    }
  });

  test.each([
    'anthropic/thinking-text.vercel.chunks.txt',
    'deepseek/reasoning-parallel-tools.rig.yaml',
    'kimi/third-party-host-reasoning.fantasy.yaml',
  ])('%s keeps reasoning out of the answer', async (name) => {
    const { message } = await ask((await replay(name)).provider);

    expect(message.content[0]).toMatchObject({ type: 'reasoning', text: expect.stringMatching(/\w+ \w+/) });
    expect(textOf(message)).not.toContain(message.content[0].text);
  });

  test("Claude's thinking is echoed as the API accepted it", async () => {
    const { provider, server, exchanges } = await replay('anthropic/thinking-tool-loop.rig.yaml');
    const { message } = await ask(provider);

    await ask(provider, [user('Hi'), message, result(callsOf(message)[0].id)]);

    expect(JSON.parse(server.requests[1].body).messages[1]).toEqual(
      JSON.parse(exchanges[1].request).messages[1],
    );
  });

  test('redacted thinking is echoed whole and in order', async () => {
    const { provider, server, exchanges } = await replay('anthropic/redacted-thinking.pydantic.yaml');
    const blocks = (json: string) => json.match(/"type":"redacted_thinking","data":"[^"]+"/g);

    exchanges.push(exchanges[0]);
    await ask(provider, [user('Hi'), (await ask(provider)).message, user('More')]);

    expect(blocks(server.requests[1].body)).toHaveLength(2);
    expect(blocks(server.requests[1].body)).toEqual(blocks(exchanges[0].body));
  });

  test('a call cut by the output limit stays malformed, so it cannot run', async () => {
    const { message } = await ask((await replay('deepseek/truncated-tool-call.rig.yaml')).provider);
    const [whole, cut] = callsOf(message);

    expect(message.stop).toBe('length');
    expect(JSON.parse(whole.arguments)).toEqual({ team: 'platform' });
    expect(() => JSON.parse(cut.arguments)).toThrow(SyntaxError);
  });

  test.each([
    ['anthropic/error-401.rig.yaml', 'auth', 'API key is invalid'],
    ['anthropic/error-400-effort.pydantic.yaml', 'rejected', 'effort level'],
    ['openai-chat/error-400-max-tokens.vercel.json', 'rejected', 'Unsupported parameter'],
    ['llamacpp/error-context-overflow.rig.yaml', 'context_overflow', '512 tokens'],
    ['openrouter/error-midstream.pydantic.yaml', 'rejected', 'Token limit reached'],
  ])('%s fails as %s', async (name, code, words) => {
    await expect(ask((await replay(name)).provider)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
  });

  test("Ollama's model list is read", async () => {
    const { server } = await replay('ollama/tags.rig.yaml');
    const models = await listModels(connection('ollama', server.url), new AbortController().signal);

    expect(models).toEqual(expect.arrayContaining(['all-minilm:latest', 'qwen3:4b']));
  });
});
