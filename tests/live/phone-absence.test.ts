/** The app while it, the relay or the computer is away. */
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { runs } from '../frontends/tui/open-chat.ts';
import { shell } from '../support/calls.ts';
import {
  asked,
  asksUser,
  button,
  exists,
  gone,
  pairedChat,
  questionCard,
  requestCard,
  send,
  showAllChats,
  test,
} from './phone-browser.ts';

const FULL = { level: 'full' } as const;

function setHidden(page: Page, isHidden: boolean) {
  return page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
  }, isHidden);
}

test('a message typed offline shows as unsent, outlives a reload with the draft, and arrives once', async () => {
  const { page, server, relay } = await pairedChat([{ text: 'Heard you.' }, { text: 'And that.' }], FULL);

  await page.evaluate(() => navigator.serviceWorker.ready);
  await page.context().setOffline(true);
  await relay.stop();
  await page.getByText('Connecting to the relay').waitFor();
  await send(page, 'Typed in a tunnel');
  await page.getByLabel('Message').fill('Half a thought');
  await page.getByText('Unsent.').waitFor();
  await showAllChats(page);
  await page.reload();
  await page.getByRole('link', { name: /Unknown.*1 unsent/ }).tap();
  await expect.poll(() => page.getByLabel('Message').inputValue()).toBe('Half a thought');

  await relay.start();
  await page.context().setOffline(false);
  await page.getByText('Finished ·').waitFor();
  await page.reload();
  await send(page, 'The next');
  await page.getByText('And that.').waitFor();

  expect(await page.locator('.bubble').allInnerTexts()).toEqual(['Typed in a tunnel', 'The next']);
  expect(
    server.requests.findLast(({ raw }) => raw.includes('The next'))?.raw.match(/in a tunnel/g),
  ).toHaveLength(1);
});

test('an app that was suspended, with a socket that died unnoticed, comes back to all that it missed', async () => {
  const sockets: { isDead: boolean }[] = [];
  const { page, terminal, chat } = await pairedChat(
    [{ text: 'While you slept.', calls: [shell('touch awake')] }, { text: 'Good morning.' }],
    {
      ...FULL,
      prepare: (page) =>
        page.routeWebSocket(/./, (app) => {
          const relay = app.connectToServer();
          const socket = { isDead: false };

          sockets.push(socket);
          app.onMessage((message) => socket.isDead || relay.send(message));
          relay.onMessage((message) => socket.isDead || app.send(message));
        }),
    },
  );
  const devTools = await page.context().newCDPSession(page);
  const before = sockets.length;

  await page.getByLabel('Message').fill('Half a thought');
  await setHidden(page, true);
  await page.clock.setSystemTime(Date.now() + 60_000);

  for (const socket of sockets) {
    socket.isDead = true;
  }

  await devTools.send('Page.setWebLifecycleState', { state: 'frozen' });
  terminal.send('go');
  await terminal.waitFor('$ touch awake');
  await devTools.send('Page.setWebLifecycleState', { state: 'active' });
  expect(await requestCard(page).count()).toBe(0);

  // It dials as it comes back, and does not wait for a ping to go unanswered.
  await setHidden(page, false);
  await expect.poll(() => sockets.length, { timeout: 10_000 }).toBeGreaterThan(before);
  await button(page, 'Approve').tap();
  await page.getByText('Finished ·').waitFor();

  expect(await page.locator('.reply').allInnerTexts()).toEqual(['While you slept.', 'Good morning.']);
  expect([exists(chat, 'awake'), await page.getByLabel('Message').inputValue()]).toEqual([
    true,
    'Half a thought',
  ]);
});

test('an app that is hidden stores what has arrived, though its timers never run again', async () => {
  const { page, terminal } = await pairedChat([{ text: 'Just arrived.' }], {
    ...FULL,
    prepare: (page) =>
      page.addInitScript(() => {
        const start = setTimeout;

        // The short ones draw the screen.
        globalThis.setTimeout = (work, ms = 0) =>
          start(() => (globalThis.isStalled && ms >= 200) || work(), ms);
      }),
  });

  await page.evaluate(() => Object.assign(globalThis, { isStalled: true }));
  terminal.send('go');
  await page.getByText('Finished ·').waitFor();
  await setHidden(page, true);

  const restarted = await page.context().newPage();

  await restarted.routeWebSocket(/./, (socket) => socket.close());
  await restarted.goto(page.url());
  await restarted.getByText('Connecting to the relay').waitFor();
  await restarted.getByText('Just arrived.').waitFor();
});

test('an approve-only phone says when it is needed, and a killed terminal leaves no request or clock', async () => {
  const { page, terminal } = await pairedChat([
    { calls: [asksUser('Which colour?', ['Red', 'Blue'])] },
    runs('touch never'),
  ]);

  terminal.send('a private prompt');
  await questionCard(page).getByText('You are needed at the computer.').waitFor();
  expect(await page.locator('.option, .composer, .working').count()).toBe(0);
  expect(await page.locator('body').innerText()).not.toContain('private');
  await terminal.waitFor('Something else');
  terminal.type('\r');

  await asked(page, 'touch never');
  process.kill(terminal.pid(), 'SIGKILL');
  await gone(requestCard(page));
  await page.getByText('This chat is out of reach').waitFor();
  expect(await page.locator('.working, .danger').count()).toBe(0);
});

test('unpairing while the relay is away is said plainly, and reaches the computer later', async () => {
  const { page, terminal, relay } = await pairedChat([]);

  await relay.stop();
  await showAllChats(page);
  await button(page, 'Unpair').tap();
  await button(page, 'Erase').tap();
  await page.getByText('the computer has not been told').waitFor();

  await relay.start();
  await gone(page.getByText('the computer has not been told'));
  await terminal.waitFor('The phone has ended the pairing.');
});
