/**
 * Chromium's own push service is Google's, so a loopback one stands in for it: what the relay sends there is
 * handed to the real service worker through the DevTools protocol. A tap is an event dispatched in that worker.
 */
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { runs, TAKES_KEYS } from '../frontends/tui/open-chat.ts';
import { startPushService } from '../support/relay.ts';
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
  test,
} from './phone-browser.ts';

const DONE = { text: 'All done.' };
const DISGUISED = 'touch safe\u00a0name';

async function pairedWithPush(...[script, options]: Parameters<typeof pairedChat>) {
  const service = await startPushService();
  const frames: string[] = [];
  const paired = await pairedChat(script, {
    ...options,
    relayFlags: service.flags,
    async prepare(page) {
      page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => frames.push(String(payload))));
      await page.exposeFunction('allow', () => page.context().grantPermissions(['notifications']));
      await page.addInitScript((subscription) => {
        if ('PushManager' in window) {
          Notification.requestPermission = () => window.allow();
          PushManager.prototype.getSubscription = async () => null;
          PushManager.prototype.subscribe = async () => ({ toJSON: () => subscription });
        }
      }, service.subscription);
    },
  });
  const { page, relay } = paired;
  const worker = page.context().serviceWorkers()[0] ?? (await page.context().waitForEvent('serviceworker'));
  const devTools = await page.context().newCDPSession(page);
  const registered = new Promise<string>((resolve) => {
    devTools.on('ServiceWorker.workerRegistrationUpdated', ({ registrations: [first] }) => {
      if (first) {
        resolve(first.registrationId);
      }
    });
  });
  let delivered = 0;

  await devTools.send('ServiceWorker.enable');
  await page.getByRole('link', { name: 'All chats' }).tap();
  await button(page, 'Turn on notifications').tap();
  await expect.poll(() => frames.join()).toContain(service.subscription.endpoint);
  await gone(button(page, 'Turn on notifications'));

  const target = { origin: new URL(relay.url).origin, registrationId: await registered };

  /** Waits until the worker is done, since Chromium can lose a notification that is listed while it is being made. */
  async function deliver(data: string) {
    await worker.evaluate(() => {
      self.handled = new Promise((resolve) => {
        PushEvent.prototype.waitUntil = function (work) {
          ExtendableEvent.prototype.waitUntil.call(this, work);
          resolve(work);
        };
      });
    });
    await devTools.send('ServiceWorker.deliverPushMessage', { ...target, data });
    await worker.evaluate(() => self.handled);
  }

  const shown = () =>
    worker.evaluate(async () =>
      (await registration.getNotifications()).map(({ title, body, actions }) => ({
        title,
        body,
        actions: actions.map(({ title }) => title),
      })),
    );

  async function deliverNext(count = 1) {
    await expect.poll(() => service.pushes.length).toBeGreaterThanOrEqual(delivered + count);

    for (const { text } of service.pushes.slice(delivered, delivered + count)) {
      delivered += 1;
      await deliver(text);
    }
  }

  const tap = (action: string) =>
    worker.evaluate(async (action) => {
      const [notification] = await registration.getNotifications();

      // Only an event from the system may extend the worker's life, or bring a window to the front.
      const event = Object.assign(new NotificationEvent('notificationclick', { notification, action }), {
        waitUntil: (work) => Object.assign(event, { work }),
      });

      dispatchEvent(event);
      await event.work.catch((error) => error.name === 'InvalidAccessError' || Promise.reject(error));
    }, action);

  const bodies = async () => (await shown()).map(({ body }) => body.split('\n')[0]);

  return { ...paired, pushes: service.pushes, deliver, deliverNext, shown, bodies, tap };
}

test('with the app closed, a notification approves and denies, closes when the race is lost, and says when it failed', async () => {
  const { page, terminal, relay, chat, pushes, deliver, deliverNext, shown, bodies, tap } =
    await pairedWithPush([
      runs('touch approved'),
      runs('touch denied'),
      runs('touch raced'),
      runs('touch stranded'),
    ]);

  await page.goto('about:blank');
  terminal.send('go');
  await deliverNext();
  await expect.poll(bodies).toEqual(['touch approved']);
  expect(await shown()).toMatchObject([
    { title: expect.stringContaining('project'), actions: ['Approve', 'Deny'] },
  ]);
  await tap('approve');

  await deliverNext(2);
  await expect.poll(bodies).toEqual(['touch denied']);
  await tap('deny');

  await deliverNext(2);
  await expect.poll(bodies).toEqual(['touch raced']);
  await terminal.waitFor(new RegExp(`\\$ touch raced.*${TAKES_KEYS}`, 's'));
  terminal.type('y');
  await deliverNext();
  await expect.poll(shown).toEqual([]);

  await deliver(pushes[0]?.text ?? '');
  await deliver('not from the relay');
  await deliverNext();
  await expect.poll(bodies).toEqual(['touch stranded']);
  await relay.stop();
  await tap('approve');

  await expect.poll(shown).toMatchObject([{ title: expect.stringContaining('Answer not delivered') }]);
  expect(['approved', 'denied', 'raced', 'stranded'].filter((name) => exists(chat, name))).toEqual([
    'approved',
    'raced',
  ]);
});

test('a notification that cannot show the whole request has no Approve, a tap opens it, and the app clears its own', async () => {
  const long = `touch long # ${'and so on '.repeat(500)}`;
  const { page, terminal, chat, deliverNext, shown, bodies, tap } = await pairedWithPush([
    runs(long),
    runs(DISGUISED),
    runs('touch last'),
    DONE,
  ]);

  terminal.send('go');
  await page.getByText('1 waiting').waitFor();
  await deliverNext();
  await expect.poll(shown).toMatchObject([{ actions: ['Review', 'Deny'] }]);
  await tap('');
  expect(await requestCard(page).locator('.command').textContent()).toBe(long);
  expect(exists(chat, 'long')).toBe(false);
  await button(page, 'Approve').tap();

  await asked(page, 'touch safe');
  await deliverNext(2);
  await expect.poll(bodies).toEqual(['touch safe⟨U+00A0⟩name']);
  expect(await shown()).toMatchObject([{ actions: ['Review', 'Deny'] }]);
  await tap('deny');

  await asked(page, 'touch last');
  await deliverNext(2);
  await expect.poll(bodies).toEqual(['touch last']);
  await button(page, 'Approve').tap();
  await expect.poll(shown).toEqual([]);
  expect(exists(chat, 'long')).toBe(true);
});

test('a push says that a chat needs the user or has finished, and a tap opens that chat', async () => {
  const { page, pushes, deliverNext, shown, tap } = await pairedWithPush(
    [{ calls: [asksUser('Which colour?', ['Red', 'Blue'])] }, DONE],
    { level: 'full' },
  );

  await page.locator('a.chat').tap();
  await send(page, 'Paint it');
  await page.getByRole('link', { name: 'All chats' }).tap();
  await deliverNext();
  expect(await shown()).toEqual([
    {
      title: expect.stringMatching(/^Needs you · Paint it · .*project$/),
      body: 'Which colour?',
      actions: [],
    },
  ]);

  await tap('');
  await questionCard(page).waitFor();
  await button(page, 'Blue').tap();
  await gone(questionCard(page));
  await page.goto('about:blank');
  await deliverNext(2);
  expect(await shown()).toMatchObject([{ title: expect.stringMatching(/^Finished · /), body: DONE.text }]);
  // The service has taken off Web Push's encryption, and ours is still on.
  expect(pushes.map(({ text }) => text).join()).not.toMatch(/colour|Paint it|All done/);
});

/** Stands in for the Android shell. */
function installShell() {
  const notifications = new Map();
  const calls: string[] = [];

  Object.assign(window, {
    notifications,
    calls,
    BananaShell: {
      ready: () => calls.push(`ready: ${typeof window.bananaPage?.onTap}`),
      showRequest: (id, title, body, approvable) => notifications.set(id, { id, title, body, approvable }),
      showNews: (id, title, body) => notifications.set(id, { id, title, body }),
      closeRequest: (id) => notifications.delete(id),
      changeRelay: () => calls.push('changeRelay'),
    },
  });
}

/** As a page in the background at its worst: hidden, and with no frames. */
function hide(page: Page) {
  return page.evaluate(() => {
    Object.defineProperty(document, 'hidden', { value: true });
    window.requestAnimationFrame = () => 0;
    document.dispatchEvent(new Event('visibilitychange'));
  });
}

test('in the Android shell, a hidden page shows and closes native notifications and acts on their taps', async () => {
  const { page, terminal, chat } = await pairedChat(
    [runs('touch approved'), runs('touch denied'), runs(DISGUISED), DONE],
    { prepare: (page) => page.addInitScript(installShell) },
  );
  const shown = () => page.evaluate(() => [...window.notifications.values()]);
  const tap = (id: string, action: string) =>
    page.evaluate((args) => window.bananaPage.onTap(...args), [id, action]);

  async function notificationOf(command: string) {
    await expect.poll(shown).toMatchObject([{ body: expect.stringContaining(command) }]);

    return (await shown())[0];
  }

  await page.getByRole('link', { name: 'All chats' }).tap();
  await button(page, 'Change relay').tap();
  expect(await page.evaluate(() => window.calls)).toEqual(['ready: function', 'changeRelay']);
  expect(await page.locator('main').innerText()).not.toMatch(/notifications/i);

  await hide(page);
  terminal.send('go');

  const first = await notificationOf('touch approved');

  expect(first.approvable).toBe(true);
  await tap(first.id, 'approve');

  const second = await notificationOf('touch denied');

  await tap(first.id, 'approve');
  await tap(second.id, 'deny');

  const third = await notificationOf('touch safe');

  expect(third.approvable).toBe(false);
  await tap(third.id, 'open');
  await requestCard(page).waitFor();
  await tap(third.id, 'approve');

  await terminal.waitFor(new RegExp(`\\$ touch safe.*${TAKES_KEYS}`, 's'));
  terminal.type('y');
  await expect.poll(shown).toEqual([]);
  await page.getByText('Approved on the computer').waitFor();
  expect([exists(chat, 'approved'), exists(chat, 'denied')]).toEqual([true, false]);
});

test('in the Android shell, a question and the end of a turn are announced until they are seen', async () => {
  const { page, terminal } = await pairedChat(
    [{ calls: [asksUser('Which colour?', ['Red', 'Blue'])] }, DONE],
    {
      level: 'full',
      prepare: (page) => page.addInitScript(installShell),
    },
  );
  const shown = () => page.evaluate(() => [...window.notifications.values()]);
  const open = async () => page.evaluate((id) => window.bananaPage.onTap(id, 'open'), (await shown())[0].id);

  await page.evaluate(() => Object.assign(document, { hasFocus: () => false }) && undefined);
  await page.getByRole('link', { name: 'All chats' }).tap();
  terminal.send('Paint it');
  await expect
    .poll(shown)
    .toMatchObject([{ title: expect.stringContaining('Needs you'), body: 'Which colour?' }]);
  await open();
  await button(page, 'Red').tap();
  await expect.poll(shown).toMatchObject([{ title: expect.stringContaining('Finished'), body: DONE.text }]);

  await page.evaluate(() => {
    document.hasFocus = () => true;
    dispatchEvent(new Event('focus'));
  });
  await expect.poll(shown).toEqual([]);
});
