import { createPublicKey, verify } from 'node:crypto';
import { expect, test } from 'vitest';
import { fetchPushKey, notificationOf, openPush, postAnswer } from '../../../src/remote/notifications.ts';
import type { ApprovalRequest } from '../../../src/remote/payloads.ts';
import { shell } from '../../support/calls.ts';
import { startPushService, startRelay } from '../../support/relay.ts';
import { DONE, pairedMachine, touches } from './setup.ts';

/** A phone with no page open, which only gets pushes. */
async function asleep(statuses: number[] = [], level = 'approve') {
  const service = await startPushService(statuses);
  const relay = await startRelay(service.flags);
  const paired = await pairedMachine(relay.url, {}, relay.url, level);

  await paired.phone.subscribeForPush(service.subscription);
  paired.phone.close();

  async function push(index: number) {
    await expect.poll(() => service.pushes.length).toBeGreaterThan(index);

    return (await openPush(paired.storage, service.pushes[index].text))?.payload;
  }

  const request = async (index: number) => ((await push(index)) as { request: ApprovalRequest }).request;

  return { ...paired, relay, pushes: service.pushes, origin: service.origin, push, request };
}

test('a pushed request is approved with no socket, signed by a key that outlives a restart, and then closed', async () => {
  const { relay, open, pairing, pushes, push, request, has, origin } = await asleep();
  const key = Buffer.from(await fetchPushKey(relay.url));

  expect((await relay.stop('SIGTERM')).code).toBe(0);
  await relay.start();

  const turn = (await open([touches('made'), DONE])).send('go');
  const shown = await request(0);

  expect(notificationOf(shown)).toMatchObject({
    title: expect.stringMatching(/^Execute Command · .*project$/),
    body: expect.stringMatching(/^touch made/),
    approvable: true,
  });
  expect(await postAnswer(pairing, shown, 'approve')).toBe(true);
  await turn;
  expect(has('made')).toBe(true);
  await expect.poll(() => pushes).toHaveLength(3);

  // Pushes of different topics may overtake each other.
  const closing = pushes.findLastIndex(({ headers }) => headers.topic === pushes[0].headers.topic);

  expect(await push(closing)).toEqual({ type: 'closed', requestId: shown.id });
  expect(await push(3 - closing)).toMatchObject({ type: 'news', about: 'done', text: DONE.text });
  expect(await push(0)).toBeUndefined();

  const { authorization = '', urgency } = pushes[0].headers;
  const [, signed, claims, signature] = /^vapid t=([\w-]+\.([\w-]+))\.([\w-]+), k=/.exec(authorization) ?? [];
  const point = { x: key.subarray(1, 33).toString('base64url'), y: key.subarray(33).toString('base64url') };
  const publicKey = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', ...point } });

  expect(
    verify(
      'sha256',
      Buffer.from(signed),
      { key: publicKey, dsaEncoding: 'ieee-p1363' },
      Buffer.from(signature, 'base64url'),
    ),
  ).toBe(true);
  expect(JSON.parse(Buffer.from(claims, 'base64url').toString()).aud).toBe(origin);
  expect(urgency).toBe('high');
});

test('a lost race closes the notification, even when the closing arrives first', async () => {
  const { open, pushes, push } = await asleep();
  const chat = await open([touches('made'), DONE]);
  const turn = chat.send('go');

  await expect.poll(() => pushes).toHaveLength(1);
  await chat.client.answer(chat.questions[0].id, { decision: 'deny' });
  await turn;

  expect(await push(1)).toMatchObject({ type: 'closed' });
  expect(await push(0)).toBeUndefined();
});

test('a request too large for a push comes as an excerpt, which can deny but not approve', async () => {
  const { open, pairing, pushes, request, has } = await asleep();
  const turn = (await open([{ calls: [shell(`touch made # ${'한'.repeat(2000)}`)] }, DONE])).send('go');
  const shown = await request(0);

  expect(pushes[0].bytes).toBeLessThanOrEqual(4096);
  expect(notificationOf(shown)).toMatchObject({
    body: expect.stringMatching(/^touch made/),
    approvable: false,
  });
  await postAnswer(pairing, shown, 'approve');
  await postAnswer(pairing, shown, 'deny');
  await turn;
  expect(has('made')).toBe(false);
});

test('a busy push service is tried again, and a request that was answered at once wakes no phone', async () => {
  const { open, push, request } = await asleep([503]);
  const chat = await open([touches('quiet'), touches('loud')], {
    answer: ({ display }) => (display.command === 'touch quiet' ? { decision: 'once' } : undefined),
  });

  void chat.send('go');
  expect((await request(1)).action.command).toBe('touch loud');
  expect(await push(0)).toBeUndefined();
});

test.each([
  ['full', 'Which colour?'],
  ['approve', ''],
])(
  'with the level %s, a question wakes the phone, and a short turn at the desk does not',
  async (level, text) => {
    const { open, push, pushes } = await asleep([], level);
    const asks = { name: 'ask_user', args: { question: 'Which colour?', options: ['Red', 'Blue'] } };
    const chat = await open([DONE, { calls: [asks] }, DONE]);

    await chat.send('go');
    void chat.send('ask');
    expect(await push(0)).toMatchObject({ type: 'news', about: 'question', chatId: chat.id, text });
    expect(pushes[0].text).not.toMatch(/colour|news/);
    await chat.client.answer(chat.questions[0].id, '0');
    expect(await push(1)).toEqual({ type: 'closed', requestId: chat.questions[0].id });
  },
);

test('a notification offers Approve only when it shows everything, with hidden characters spelt out', () => {
  const of = (command: string) =>
    notificationOf({
      chatName: 'project',
      action: { title: 'Run', subject: '', command },
    } as ApprovalRequest);

  expect(of('x'.repeat(240)).approvable).toBe(true);
  expect(of('x'.repeat(241)).approvable).toBe(false);
  expect(of(`ls${'\n'.repeat(6)}rm a`).approvable).toBe(false);
  expect(of('ls \u202egnp.a\r').body).toBe(String.raw`ls \u{202e}gnp.a\u{d}`);
});
