/** Two relays on a real Redis. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { fetchPushKey, openPush, postAnswer } from '../../src/remote/notifications.ts';
import { RedisStore } from '../../src/remote/relay/redis-store.ts';
import { chooseLevel, DONE, shownOn, touches } from '../features/phone/setup.ts';
import { openChat, TAKES_KEYS } from '../frontends/tui/open-chat.ts';
import { checkStore } from '../remote/relay/store-contract.ts';
import { createMachine, temporaryDirectory } from '../support/machine.ts';
import { connectPhone, requestOn, showCode, startPushService, startRelay } from '../support/relay.ts';

const REDIS = 'redis-server';
const isMissing = spawnSync(REDIS, ['--version']).status !== 0;
const redisTest = test.skipIf(isMissing && process.env.BANANA_REQUIRE_LIVE !== '1');
const PATIENT = { timeout: 30_000, interval: 100 };

async function startRedis() {
  const probe = createServer().listen(0, '127.0.0.1');

  await once(probe, 'listening');

  const { port } = probe.address() as AddressInfo;
  const cwd = temporaryDirectory();

  await once(probe.close(), 'close');

  async function start() {
    const flags = `--port ${port} --bind 127.0.0.1 --appendonly yes --requirepass open-sesame`;
    const child = spawn(REDIS, flags.split(' '), { cwd });
    let output = '';

    child.stdout.on('data', (text) => {
      output += text;
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    await expect.poll(() => output).toContain('Ready to accept connections');

    return () => child.kill() && once(child, 'close');
  }

  return { url: `redis://:open-sesame@127.0.0.1:${port}`, start, stop: await start() };
}

redisTest('Redis keeps notes, pairings and a bounded queue as the embedded store does', async () => {
  const store = await RedisStore.open((await startRedis()).url, expect.unreachable);

  await checkStore(store).finally(() => store.close());
});

redisTest('a wrong password is reported without being repeated', async () => {
  const { url } = await startRedis();
  const { code, stderr } = await createMachine().run([
    'relay',
    '--port',
    '0',
    '--redis',
    url.replace('open', 'shut'),
  ]);

  expect([code, stderr]).toEqual([1, expect.stringMatching(/Cannot use Redis at 127.*WRONGPASS/)]);
  expect(stderr).not.toContain('sesame');
});

redisTest(
  'two relays serve a phone on one and a terminal on the other, through a restart of Redis',
  async () => {
    const redis = await startRedis();
    const service = await startPushService();
    const flags = ['--redis', redis.url, ...service.flags];
    const [one, two] = [await startRelay(flags), await startRelay(flags)];
    const { terminal, machine } = await openChat(
      [touches('first'), touches('second'), touches('third'), DONE],
      {
        env: { REMOTE_API_URL: two.url },
        config: { autoTitle: false },
      },
    );
    const { screen, storage, paired } = await showCode(one.url);

    terminal.send(`/remotetooling ${screen.code}`);
    await chooseLevel(terminal);
    await terminal.waitFor(TAKES_KEYS);
    terminal.type('y');
    await terminal.waitFor('Mobile App connected!');

    const pairing = await paired;
    const phone = await connectPhone(storage, pairing);
    const asked = (command: string) =>
      expect.poll(() => phone.view.requests[0]?.action.command, PATIENT).toBe(command);

    expect(await fetchPushKey(one.url)).toEqual(await fetchPushKey(two.url));
    await phone.subscribeForPush(service.subscription);
    terminal.send('go');
    await expect.poll(() => service.pushes).toHaveLength(1);
    expect(
      await postAnswer(
        pairing,
        (await openPush(storage, service.pushes[0].text))?.payload.request,
        'approve',
      ),
    ).toBe(true);

    await asked('touch second');
    await redis.stop();
    await terminal.waitFor(new RegExp(`touch second.*${TAKES_KEYS}`, 's'));
    terminal.type('y');
    await terminal.waitFor('touch third');
    await redis.start();

    await asked('touch third');

    const request = await requestOn(phone);

    await expect.poll(() => phone.answer(request, 'approve').catch(() => false), PATIENT).toBe(true);
    await terminal.waitFor(DONE.text);
    await expect
      .poll(() => shownOn(phone).map(({ approval }) => approval?.by))
      .toEqual(['phone', 'computer', 'phone', undefined]);
    expect(machine.read('third')).toBe('');

    terminal.send('/remotetooling disconnect');
    await expect.poll(() => phone.view.status).toBe('unpaired');
    expect([(await one.stop('SIGTERM')).code, (await two.stop('SIGTERM')).code]).toEqual([0, 0]);
  },
);
