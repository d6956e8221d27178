import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { renderUnicodeCompact } from 'uqr';
import { expect, test } from 'vitest';
import { pairByLink } from '../../../src/remote/phone/pairing.ts';
import { listPairings } from '../../../src/remote/phone-storage.ts';
import { idleAfter, openChat, TAKES_KEYS } from '../../frontends/tui/open-chat.ts';
import { serverFlags } from '../../support/calls.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { connectPhone, memoryStorage, requestOn, showCode, startRelay } from '../../support/relay.ts';
import { startTerminal } from '../../support/terminal.ts';
import { chatOn, DONE, pairedMachine, shownOn, touches } from './setup.ts';

test('a typed code pairs the phone, which wins one race and loses another, until disconnect erases the pairing', async () => {
  const relay = await startRelay();
  const { terminal, machine } = await openChat([touches('first'), touches('second'), DONE], {
    config: { autoTitle: false, remote: { relayUrl: relay.url } },
  });
  const saved = (name: string) => readFileSync(join(machine.configDirectory, name), 'utf8');
  const { screen, storage, paired } = await showCode(relay.url);

  terminal.send('/remotetooling');
  await terminal.waitFor(/can have code run.*What may the phone do.*Full control/s);
  terminal.type('\r');
  await terminal.waitFor('The 6-character code');
  terminal.send(` ${screen.code.toLowerCase()} `);
  await expect.poll(() => screen.checkNumber).toMatch(/^\d{3} \d{3}$/);
  await terminal.waitFor(new RegExp(`check number ${screen.checkNumber}.*${TAKES_KEYS}`, 's'));
  terminal.type('y');
  await terminal.waitFor('Mobile App connected!');

  const pairing = await paired;
  const phone = await connectPhone(storage, pairing);

  expect(JSON.parse(saved('config.json')).remoteUuid).toBe(pairing.id);
  expect(saved('config.json')).not.toContain(pairing.secret);
  expect(saved('credentials.json')).toContain(pairing.secret);
  expect(statSync(join(machine.configDirectory, 'credentials.json')).mode & 0o777).toBe(0o600);

  terminal.send('go');
  await terminal.waitFor(/touch first.*Allow Once/s);
  await phone.answer(await requestOn(phone), 'approve');
  await terminal.waitFor(new RegExp(`touch second.*${TAKES_KEYS}`, 's'));
  await expect.poll(() => phone.view.requests.map(({ action }) => action.command)).toEqual(['touch second']);
  terminal.type('y');
  await terminal.waitFor(idleAfter('second  [+]0 −0'));

  await expect
    .poll(() => shownOn(phone))
    .toMatchObject([{ approval: { by: 'phone' } }, { approval: { by: 'computer' } }, { text: DONE.text }]);
  expect(terminal.text()).toContain('Approved on the phone: Execute Command touch first');
  expect(phone.view.requests).toEqual([]);
  expect(existsSync(join(machine.project, 'first'))).toBe(true);

  terminal.send('/remotetooling disconnect');
  await terminal.waitFor('The pairing is erased.');
  await expect.poll(() => phone.view.status).toBe('unpaired');
  expect(await listPairings(storage)).toEqual([]);
  expect(saved('config.json') + saved('credentials.json')).not.toContain(pairing.id);
  expect(terminal.output()).not.toContain(pairing.secret);
});

test('the QR code on the screen holds a link that pairs once', async () => {
  const relay = await startRelay();
  const { terminal } = await openChat([DONE], { env: { REMOTE_API_URL: relay.url } });

  terminal.send('/remotetooling qr');
  await terminal.waitFor('What may the phone do');
  terminal.type('\r');
  await terminal.waitFor('Scan this');

  const link = /http\S+#pair=\S+/.exec(terminal.text())?.[0] ?? '';
  const rows = terminal
    .text()
    .split('\n')
    .filter((row) => /[█▀▄]{4}/.test(row));
  const storage = memoryStorage();

  expect(rows.map((row) => row.trim()).join('\n')).toContain(
    renderUnicodeCompact(link, { border: 2 }).slice(0, 600),
  );

  const phone = await connectPhone(storage, await pairByLink(storage, link, { name: 'Phone' }));

  await terminal.waitFor('Mobile App connected!');
  await expect.poll(() => phone.view.chats).toMatchObject([{ presence: 'open' }]);
  await expect(pairByLink(memoryStorage(), link, { name: 'Another' })).rejects.toThrow('used already');
});

test('a request outlives a relay that is killed, and a process that is killed leaves none behind', async () => {
  const relay = await startRelay();
  const { machine, phone, has } = await pairedMachine(relay.url);
  const server = await modelServer([touches('first'), touches('second')]);
  const terminal = startTerminal(machine, serverFlags(server));

  await terminal.waitFor('MODE');
  terminal.send('go');

  const request = await requestOn(phone);

  await relay.stop();
  await expect.poll(() => phone.view.status).toBe('connecting');
  await expect(phone.answer(request, 'approve')).rejects.toThrow('cannot be reached');
  await terminal.waitFor('Allow Once');

  await relay.start();
  await expect.poll(() => phone.answer(request, 'approve').catch(() => false), { interval: 200 }).toBe(true);
  await expect.poll(() => phone.view.requests.map(({ action }) => action.command)).toEqual(['touch second']);
  expect(has('first')).toBe(true);

  process.kill(terminal.pid(), 'SIGKILL');
  await expect
    .poll(() => phone.view)
    .toMatchObject({
      machineOnline: false,
      requests: [],
      chats: [{ presence: 'offline', state: { calls: [], isInTurn: false } }],
    });
});

test('a headless run ends though the relay freezes, stays frozen or is gone', async () => {
  const relay = await startRelay();
  const { machine, phone, has } = await pairedMachine(relay.url);
  const waits = {
    calls: [{ name: 'execute_command', args: { command: 'until [ -e go ]; do sleep 0.05; done' } }],
  };
  const server = await modelServer([waits, DONE, touches('made'), DONE, DONE]);
  const run = (...flags: string[]) => machine.run(['-p', 'go', ...serverFlags(server), ...flags]);
  const first = run('--yolo');

  await expect.poll(() => chatOn(phone)?.state.calls).toHaveLength(1);
  relay.running().child.kill('SIGSTOP');
  machine.write({ go: '' });

  // A polite goodbye to a frozen relay would take 30 seconds, which is twice as long as a poll.
  await expect
    .poll(() => Promise.race([first, undefined]))
    .toMatchObject({ code: 0, stdout: `${DONE.text}\n` });
  expect(await run()).toMatchObject({ stdout: `${DONE.text}\n` });
  expect(has('made')).toBe(false);

  await relay.stop();
  expect(await run()).toMatchObject({ code: 0, stdout: `${DONE.text}\n`, stderr: '' });
});
