/** The app with full control, in Chromium at 390 px. */
import { expect, onTestFinished } from 'vitest';
import { findDirectories } from '../../src/platform/environment.ts';
import { listOpenChats } from '../../src/platform/open-chats.ts';
import { runs } from '../frontends/tui/open-chat.ts';
import { resultsSent, write } from '../support/calls.ts';
import { startTerminal } from '../support/terminal.ts';
import {
  asked,
  asksUser,
  button,
  type Chat,
  exists,
  gone,
  isInSight,
  pairedChat,
  questionCard,
  requestCard,
  send,
  showAllChats,
  test,
} from './phone-browser.ts';

const DONE = { text: 'All done.' };
const FULL = { level: 'full' } as const;
const SCRIPT = Array.from({ length: 40 }, (_, index) => `echo step ${index + 1}`);

/** Lists the machine's open chats, and ends them with the test. */
function openChatsOf({ machine }: Chat) {
  const open = () =>
    listOpenChats(findDirectories({ env: machine.env, cwd: machine.project, home: machine.home }));

  onTestFinished(() => void open().map(({ pid }) => process.kill(pid, 'SIGKILL')));

  return open;
}

test('a task is sent to the background, finished from the phone, and all there for a terminal that attaches', async () => {
  const { page, terminal, machine, server, chat } = await pairedChat(
    [
      { calls: [asksUser('Deploy where?', ['Staging', 'Production'])] },
      { calls: [write('run.sh', 'exit\n')] },
      { calls: [write('deploy.sh', `${SCRIPT.join('\n')}\n`)] },
      { text: 'The script is written.' },
    ],
    FULL,
  );
  const open = openChatsOf(chat);

  terminal.send('Write a deploy script');
  await page.getByRole('heading', { name: 'Write a deploy script' }).waitFor();
  await terminal.waitFor('Something else');
  terminal.type('/');
  terminal.send('background');
  await terminal.exit();
  terminal.close();

  await button(page, 'Staging').tap();
  await button(page, 'Deny with a reason').tap();
  await page.getByLabel('What should it do instead?').fill('Call it deploy.sh');
  await button(page, 'Deny').tap();

  await requestCard(page).getByText('deploy.sh').waitFor();
  expect(await requestCard(page).locator('.added').allInnerTexts()).toEqual(SCRIPT);
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'screen.png', mimeType: 'image/png', buffer: await page.screenshot() });
  await button(page, 'Remove photo 1').waitFor();
  await send(page, 'It should look like this');
  await page.getByText('The model reads it at its next step.').waitFor();
  await button(page, 'Approve').tap();

  await button(page, 'Show changes').tap();
  await expect.poll(() => page.locator('.receipt .added').allInnerTexts()).toEqual(SCRIPT);
  await expect.poll(() => isInSight(page.locator('.receipt .added').nth(10))).toBe(true);
  expect(resultsSent(server).slice(0, 2)).toEqual([
    'The user answered: Staging',
    expect.stringContaining('Call it deploy.sh'),
  ]);
  expect(server.requests.findLast(({ raw }) => raw.includes('look like this'))?.raw).toContain(
    'data:image/jpeg',
  );
  expect([exists(chat, 'run.sh'), exists(chat, 'deploy.sh')]).toEqual([false, true]);

  await startTerminal(machine, ['attach', open()[0].id], { rows: 100 }).waitFor(
    /Write a deploy script.*Staging.*Call it deploy\.sh.*look like this.*The script is written\..*Receipt/s,
  );
});

test('the phone changes mode, revises and approves a plan, ticks a list, and undoes the turn', async () => {
  const { page, server, chat } = await pairedChat(
    [
      { text: '1. Write a.' },
      { text: '1. Write b.' },
      { calls: [asksUser('Which colours?', ['Red', 'Green', 'Blue'], true)] },
      { calls: [write('b', 'text\n')] },
      DONE,
    ],
    FULL,
  );

  await page.locator('.status').tap();
  await page.getByRole('button', { name: 'Plan before any edit' }).tap();
  await page.locator('.status', { hasText: 'Plan' }).waitFor();
  await send(page, 'Plan it');
  await page.getByRole('button', { name: 'Revise' }).tap();
  await page.getByLabel('Your answer').fill('Name it b');
  await button(page, 'Answer').tap();
  await page.getByText('Write b.').waitFor();
  await page.getByRole('button', { name: 'Approve and accept edits' }).tap();

  await page.getByLabel('Red').check();
  await page.getByLabel('Blue').check();
  await button(page, 'Answer').tap();
  await button(page, 'Undo').waitFor();
  expect(server.requests[1].raw).toContain('Name it b');
  expect([resultsSent(server)[0], exists(chat, 'b')]).toEqual(['The user answered: Red; Blue', true]);

  await button(page, 'Undo').tap();
  await questionCard(page).getByText('delete b').waitFor();
  await button(page, 'Yes').tap();
  await page.getByRole('status').getByText('Undid').waitFor();
  expect(exists(chat, 'b')).toBe(false);
});

test('while banana remote runs, the phone starts a chat, and brings it back with its receipt', async () => {
  const { page, terminal, machine, server, chat } = await pairedChat(
    [DONE, runs('touch made'), { text: 'Made.' }, { text: 'Back.' }],
    FULL,
  );
  const open = openChatsOf(chat);

  await send(page, 'go');
  await page.getByText('Finished ·').waitFor();
  terminal.send('/quit');
  await page.getByText('run "banana remote" on the computer').waitFor();
  await showAllChats(page);
  await page.getByRole('link', { name: 'New chat' }).tap();
  await page.getByText('keep "banana remote" running').waitFor();

  machine.start(['remote'], { env: { BANANA_MAIN_ENDPOINT: server.url, BANANA_MAIN_MODEL: 'scripted' } });
  await page.getByRole('button', { name: 'project' }).tap();
  await send(page, '!touch typed');
  await asked(page, 'touch made');
  await button(page, 'Approve').tap();
  await page.getByText('Finished ·').waitFor();
  expect([exists(chat, 'typed'), exists(chat, 'made')]).toEqual([false, true]);

  await machine.run(['stop', open()[0].id]);
  await page.getByText('This chat is closed.').waitFor();
  await send(page, 'Again');
  await page.getByText('Back.', { exact: true }).waitFor();
  await page.locator('.receipt').getByText('made').waitFor();
  await expect.poll(() => page.locator('.turn-end').count()).toBe(2);
});

test('a reply streams, a long one opens at its start with a readable table, and a banner hides no request', async () => {
  const sentence = 'A sentence of several words that needs room to be read';
  const table = `| A | B | C | D | E |\n|-|-|-|-|-|\n| first_long_identifier | second_long_identifier | third_long_identifier | 4 | ${sentence} |`;
  const { page, machine, modelFlags } = await pairedChat(
    [
      { text: 'Half a reply and ', stall: 'mid_stream' },
      { text: `# The start\n\n${table}\n\n${'A paragraph.\n\n'.repeat(60)}` },
      { calls: [write('deploy.sh', SCRIPT.join('\n'))] },
      runs('touch other'),
    ],
    FULL,
  );

  await send(page, 'one');
  await page.locator('.streaming', { hasText: 'Half a reply and' }).waitFor();
  await button(page, 'Stop').tap();
  await page.getByText('Stopped ·').waitFor();
  await send(page, 'two');
  await page.getByText(/Finished · .*\d:\d\d/).waitFor();
  await page.reload();

  await expect.poll(() => isInSight(page.getByRole('heading', { name: 'The start' }))).toBe(true);
  expect((await page.getByRole('cell', { name: sentence }).boundingBox())?.width).toBeGreaterThan(120);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await send(page, 'three');
  await requestCard(page).waitFor();

  const other = startTerminal(machine, modelFlags);

  await other.waitFor('MODE');
  other.send('four');
  await page.getByRole('link', { name: 'Waiting for you' }).waitFor();
  await expect.poll(() => isInSight(requestCard(page).getByRole('heading'))).toBe(true);
  expect(await isInSight(requestCard(page).locator('.risk'))).toBe(true);
});

test("the app speaks the phone's Korean to an English computer, and leaves the model's words alone", async () => {
  const { page, terminal, chat } = await pairedChat(
    [
      { text: '1. 파일을 만듭니다.' },
      { calls: [asksUser('Which label?', ['Cancel', 'Approve'])] },
      runs('touch 회의록'),
      DONE,
    ],
    { ...FULL, locale: 'ko-KR' },
  );

  terminal.send('/plan');
  await page.locator('.status', { hasText: '계획' }).waitFor();
  await send(page, '회의록을 만들어 줘');
  expect(await questionCard(page).innerText()).not.toMatch(/[a-z]/i);
  await page.locator('.option').first().tap();

  await questionCard(page).getByText('Which label?').waitFor();
  expect((await page.locator('.option').allInnerTexts()).map((text) => text.trim())).toEqual([
    'Cancel',
    'Approve',
    expect.stringMatching(/^[가-힣]/),
  ]);
  await button(page, 'Cancel').tap();
  await button(page, '승인').tap();
  await page.getByText('휴대폰에서 승인함').waitFor();
  await gone(page.locator('.working'));
  expect(exists(chat, '회의록')).toBe(true);
  expect(await page.locator('html').getAttribute('lang')).toBe('ko');
});
