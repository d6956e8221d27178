import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Answer } from '../../../src/protocol/questions.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

/** Chats work, and every GET is answered with `status` and `body`. */
async function serverWithoutList(status: number, body: string) {
  const model = await modelServer(() => ({ text: 'OK' }));
  const front = createServer((request, response) => {
    const { method, headers, url } = request;

    if (method === 'GET') {
      response.writeHead(status).end(body);
    } else {
      request.pipe(
        forward(model.url + url, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode ?? 500, reply.headers)),
        ),
      );
    }
  }).listen(0, '127.0.0.1');

  await once(front, 'listening');
  onTestFinished(() => void front.close().closeAllConnections());

  return { model, front, url: `http://127.0.0.1:${front.address().port}` };
}

test.each([
  [404, 'Not found'],
  [403, '{"error":{"message":"No scope"}}'],
  [501, ''],
  [200, '<html></html>'],
  [200, '{"object":"list"}'],
  [200, '{"data":[]}'],
])('when /models answers %i %s, set-up asks for the id, and the chat works', async (status, body) => {
  const machine = createMachine();
  const { model, url } = await serverWithoutList(status, body);
  const answers: Answer[] = ['llm-server', url, '', ' my-model ', 'off'];
  const chat = await openChat(machine, model, { choice: {}, answer: () => answers.shift() ?? null });

  expect(chat.questions[3]).toMatchObject({ kind: 'text', title: expect.stringContaining('Model id') });
  expect(await chat.send('hi')).toMatchObject({ outcome: 'done' });
  expect(model.requests.at(-1)?.body.model).toBe('my-model');
  expect(JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8')).model).toBe(
    'my-model',
  );
});

test('a server that is not there is reported, and no id is asked for', async () => {
  const { model, front, url } = await serverWithoutList(404, '');
  const answers: Answer[] = [url, ''];
  const chat = await openChat(createMachine(), model, { answer: () => answers.shift() ?? null });

  front.close();

  await expect(chat.command('/provider llm-server')).rejects.toThrow('Could not reach');
  expect(chat.questions).toHaveLength(2);
});
