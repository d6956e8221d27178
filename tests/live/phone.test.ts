import { hostname } from 'node:os';
import { expect } from 'vitest';
import { chooseLevel } from '../features/phone/setup.ts';
import { runs, TAKES_KEYS } from '../frontends/tui/open-chat.ts';
import { patch, read, resultsSent, shell } from '../support/calls.ts';
import { startRelay } from '../support/relay.ts';
import { startSite } from '../support/site.ts';
import { startTerminal } from '../support/terminal.ts';
import {
  asked,
  button,
  exists,
  gone,
  openChatOn,
  openPhone,
  pair,
  pairedChat,
  requestCard,
  test,
  typeCode,
} from './phone-browser.ts';

const DONE = { text: 'All done.' };

test('a code pairs once the check numbers are confirmed, a QR link pairs a second computer, and either side can unpair', async () => {
  const [relay, page] = await Promise.all([startRelay(), openPhone()]);
  const [first, second] = await Promise.all([
    openChatOn(relay.url, []),
    openChatOn(relay.url, []),
    page.goto(relay.url),
  ]);
  const computers = page.getByRole('region', { name: hostname() });
  const checkNumber = await typeCode(page, first);
  const devTools = await page.context().newCDPSession(page);

  expect(await devTools.send('Page.getAppManifest')).toMatchObject({
    errors: [],
    data: expect.stringContaining('Banana'),
  });
  expect(checkNumber).toMatch(/^\d{3} \d{3}$/);
  expect(first.terminal.screen()).toContain(checkNumber);

  first.terminal.type('n');
  await page.getByRole('alert').getByText('Nothing was paired').waitFor();
  await pair(page, first);

  second.terminal.send('/remotetooling qr');
  await chooseLevel(second.terminal);
  await second.terminal.waitFor('#pair=');

  const link = /http\S+#pair=[\w.-]+/.exec(second.terminal.text())?.[0] ?? '';

  await page.goto('about:blank');
  await page.goto(link);
  await button(page, 'Pair with this computer').waitFor();
  expect(page.url()).not.toContain('pair=');

  await button(page, 'Pair with this computer').tap();
  await second.terminal.waitFor('Mobile App connected!');
  await expect.poll(() => computers.getByText('Online').count()).toBe(2);

  await button(page, 'Unpair').last().tap();
  await button(page, 'Erase').tap();
  await second.terminal.waitFor('The phone has ended the pairing.');
  await expect.poll(() => computers.count()).toBe(1);

  first.terminal.send('/remotetooling disconnect');
  await page.getByText('No longer paired').waitFor();
  await page.reload();
  await button(page, 'Get a pairing code').waitFor();

  await page.goto(link);
  await button(page, 'Pair with this computer').tap();
  await page.getByRole('alert').getByText('used already').waitFor();
});

test('the phone approves a patch, denies a command, loses a race, reads the reply and stops a turn', async () => {
  const reply =
    '## Result\n\n**Bold** and `code`.\n\n| File | Lines |\n|---|--:|\n| a.yaml | 1 |\n\n```diff\n-was\n+is\n```';
  const { page, terminal, machine, server, chat } = await pairedChat(
    [
      { calls: [read('a.yaml')] },
      { calls: [patch('a.yaml', '1', '2')] },
      runs('touch denied'),
      runs('touch raced'),
      { text: reply },
      { text: 'Never finished', stall: 'mid_stream' },
    ],
    { files: { 'a.yaml': 'size: 1\n' } },
  );
  const request = requestCard(page);

  terminal.send('a private prompt');
  expect(await request.locator('.removed').innerText()).toBe('size: 1');
  expect(await request.locator('.added .hljs-number').innerText()).toBe('2');
  expect(machine.read('a.yaml')).toContain('1');
  await button(page, 'Approve').tap();

  await asked(page, 'touch denied');
  expect(machine.read('a.yaml')).toBe('size: 2\n');
  await button(page, 'Deny').tap();

  await asked(page, 'touch raced');
  await terminal.waitFor(new RegExp(`\\$ touch raced.*${TAKES_KEYS}`, 's'));
  terminal.type('y');
  await gone(request);

  await page.getByRole('heading', { name: 'Result' }).waitFor();
  expect([exists(chat, 'denied'), exists(chat, 'raced')]).toEqual([false, true]);
  expect(resultsSent(server)[2]).toMatch(/denied/i);
  expect(await page.getByRole('cell').allInnerTexts()).toEqual(['a.yaml', '1']);
  expect(await page.locator('.reply :is(strong, .hljs-addition)').allInnerTexts()).toEqual(['Bold', '+is']);
  expect(await page.locator('summary').allInnerTexts()).toEqual([
    expect.stringMatching(/Read File\s+a\.yaml/),
    expect.stringMatching(/Patch File\s+a\.yaml\s+Approved on the phone\s+\+1 −1/),
    expect.stringMatching(/touch denied\s+Denied on the phone/),
    expect.stringMatching(/touch raced\s+Approved on the computer/),
  ]);
  expect(await page.locator('body').innerText()).not.toContain('a private prompt');

  await gone(button(page, 'Stop'));
  terminal.send('more');
  await terminal.waitFor('Never finished');
  await button(page, 'Stop').tap();
  await page.getByText('Stopped ·').waitFor();
  await expect.poll(() => server.requests.at(-1)?.abandoned).toBe(true);
});

test('a request outlives a killed relay, the app opens without one, and it catches up on what it missed', async () => {
  const { page, terminal, relay, chat } = await pairedChat([
    { text: 'Before the crash.', calls: [shell('touch survived')] },
    DONE,
    { text: 'While you were away.', calls: [shell('touch late')] },
    { text: 'Caught up.' },
  ]);

  terminal.send('go');
  await requestCard(page).waitFor();
  await page.evaluate(() => navigator.serviceWorker.ready);
  await relay.stop();

  await page.getByText('Connecting to the relay').waitFor();
  await gone(requestCard(page));

  await page.reload();
  await page.getByText('Before the crash.').waitFor();
  await page.getByText('What this chat is doing now is unknown.').waitFor();
  expect(terminal.screen()).toContain('Allow Once');

  await relay.start();
  await requestCard(page).waitFor();
  expect(exists(chat, 'survived')).toBe(false);
  await button(page, 'Approve').tap();
  await page.getByText(DONE.text).waitFor();
  expect(exists(chat, 'survived')).toBe(true);
  await gone(button(page, 'Stop'));

  const address = page.url();

  await page.goto('about:blank');
  terminal.send('again');
  await terminal.waitFor('$ touch late');
  await page.goto(address);
  await button(page, 'Approve').tap();
  await page.getByText('Caught up.').waitFor();

  expect(await page.locator('.reply').allInnerTexts()).toEqual([
    'Before the crash.',
    DONE.text,
    'While you were away.',
    'Caught up.',
  ]);
});

test('two chats of one computer keep their own feeds, and an answer reaches only the one that asked', async () => {
  const { page, terminal, machine, modelFlags, chat } = await pairedChat(({ messages }) => {
    const name = messages.findLast(({ role, text }) => role === 'user' && /^(one|two)$/.test(text))?.text;

    return messages.at(-1)?.role === 'tool' ? { text: `Finished ${name}.` } : runs(`touch ${name}`);
  });
  const other = startTerminal(machine, modelFlags);

  terminal.send('one');
  await other.waitFor('MODE');
  other.send('two');
  await asked(page, 'touch one');

  await page.getByRole('link', { name: 'Waiting for you' }).tap();
  await asked(page, 'touch two');
  await button(page, 'Approve').tap();
  await page.getByText('Finished two.').waitFor();
  expect([exists(chat, 'one'), exists(chat, 'two')]).toEqual([false, true]);

  other.close();
  await page.getByRole('link', { name: 'All chats' }).tap();
  await page.getByRole('link', { name: 'Closed' }).waitFor();
  await page.getByRole('link', { name: '1 waiting' }).tap();
  await asked(page, 'touch one');
  expect(await page.locator('main').innerText()).not.toContain('two');
});

test('hostile Markdown stays text with the content security policy off, and a command cannot be disguised', async () => {
  const site = await startSite({});
  const hostile = [
    '<script>window.ran = 1</script>',
    `<img src="${site.url}/a" onerror="window.ran = 1"> ![chart](${site.url}/b)`,
    `A <pre><img/src="${site.url}/c"/onerror="window.ran=1" x</pre> <b class="request">fake</b>`,
    `<style>@import "${site.url}/d";</style>`,
    `[run](javascript:window.ran=1) [route](#add) [your bank](${site.url}/e) &#x202e;reversed`,
    '```"><button>Approve</button>\n<iframe></iframe>\n```',
  ].join('\n\n');
  const command = `echo א > ב #\u202e\u001b[2K\r\u200b\u00a0\u3164${'\n'.repeat(80)}touch ${'x'.repeat(200)}`;
  const { page, terminal } = await pairedChat(
    [
      { text: hostile, calls: [read('a')] },
      { text: `${'>'.repeat(40)} deep`, calls: [shell(command)] },
    ],
    {
      prepare: async (page) =>
        (await page.context().newCDPSession(page)).send('Page.setBypassCSP', { enabled: true }),
    },
  );

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  await requestCard(page).waitFor();

  const reply = page.locator('.reply').first();
  const tags = await reply.locator('*').evaluateAll((all) => all.map(({ localName }) => localName));
  const text = await reply.innerText();

  expect(new Set(tags)).toEqual(new Set(['p', 'em', 'a', 'pre', 'code']));
  expect(text).toContain('<script>window.ran = 1</script>');
  expect(text).toContain('[image: chart]');
  expect(text).toContain(`your bank (${new URL(site.url).host}) ⟨U+202E⟩reversed`);
  expect(await reply.locator('a:not([href^="http:"][rel~="noopener"])').count()).toBe(0);
  expect(await page.locator('.reply > pre').last().textContent()).toMatch(/^>+ deep/);
  expect(await page.evaluate(() => 'ran' in window)).toBe(false);
  expect(site.requests).toEqual([]);

  const shown = requestCard(page).locator('.command');

  expect(await shown.textContent()).toBe(
    command.replace(/#.*?\n/s, '#⟨U+202E⟩⟨U+001B⟩[2K⟨U+000D⟩⟨U+200B⟩⟨U+00A0⟩⟨U+3164⟩\n'),
  );

  const layout = await shown.evaluate((element) => {
    function leftOf(letter: string) {
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      const range = new Range();

      while (walker.nextNode() && !walker.currentNode.textContent?.includes(letter)) {}

      const index = walker.currentNode.textContent?.indexOf(letter) ?? 0;

      range.setStart(walker.currentNode, index);
      range.setEnd(walker.currentNode, index + 1);

      return range.getBoundingClientRect().left;
    }

    return {
      isInOrder: leftOf('א') < leftOf('ב'),
      startsInSight: element.getBoundingClientRect().top > 0,
      buttonsComeAfter: (document.querySelector('.choices')?.getBoundingClientRect().top ?? 0) > innerHeight,
      width: document.documentElement.scrollWidth,
    };
  });

  expect(layout).toEqual({ isInOrder: true, startsInSight: true, buttonsComeAfter: true, width: 390 });
});
