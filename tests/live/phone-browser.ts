/** The phone app in real Chromium, paired through the built relay with the built chat in a terminal. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Locator, Page } from 'playwright-core';
import { afterAll, test as anyTest, expect, onTestFinished } from 'vitest';
import type { Level } from '../../src/remote/messages.ts';
import { chooseLevel } from '../features/phone/setup.ts';
import { openChat, TAKES_KEYS } from '../frontends/tui/open-chat.ts';
import { findChromium, launchChromium, PHONE_SCREEN } from '../support/chromium.ts';
import type { Script } from '../support/model-server/index.ts';
import { startRelay } from '../support/relay.ts';

export const test = anyTest.skipIf(!findChromium() && process.env.BANANA_REQUIRE_LIVE !== '1');

export type Chat = Awaited<ReturnType<typeof openChat>>;

let browser: Promise<Browser> | undefined;

afterAll(async () => (await browser)?.close());

export const asksUser = (question: string, options: string[], multiple = false) => ({
  name: 'ask_user',
  args: { question, options, multiple },
});

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const requestCard = (page: Page) => page.getByRole('region', { name: 'Request' });
export const asked = (page: Page, command: string) =>
  requestCard(page).locator('.command', { hasText: command }).waitFor();
export const gone = (locator: Locator) => locator.waitFor({ state: 'detached' });
export const questionCard = (page: Page) => page.locator('.question');
export const showAllChats = (page: Page) => page.getByRole('link', { name: 'All chats' }).tap();
export const exists = ({ machine }: Chat, name: string) => existsSync(join(machine.project, name));

export async function send(page: Page, text: string) {
  await page.locator('.composer textarea').fill(text);
  await page.locator('.composer .primary').tap();
  await expect.poll(() => page.locator('.composer textarea').inputValue()).toBe('');
}

/** Whether the element's start is on the screen, with nothing over it. */
export const isInSight = (locator: Locator) =>
  locator.evaluate((element) => {
    const { left, top } = element.getBoundingClientRect();

    return element.contains(document.elementFromPoint(left + 8, top + 8));
  });

/** A phone with nothing stored. The test fails on an uncaught error, or on anything that the policy had to block. */
export async function openPhone(locale = 'en-US') {
  browser ??= launchChromium();

  const context = await (await browser).newContext({ ...PHONE_SCREEN, locale });
  const faults: string[] = [];

  context.setDefaultTimeout(45_000);
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on('console', (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));

  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  return context.newPage();
}

export function openChatOn(relayUrl: string, script: Script, options: Parameters<typeof openChat>[1] = {}) {
  return openChat(script, { rows: 50, columns: 140, env: { REMOTE_API_URL: relayUrl }, ...options });
}

/** From the pairing screen, up to the terminal's question. Returns the phone's check number. */
export async function typeCode(page: Page, chat: Chat, level?: Level) {
  const digits = page.locator('.digits');

  await page.locator('.pairing .primary').tap();
  chat.terminal.send(`/remotetooling ${await digits.innerText()}`);
  await chooseLevel(chat.terminal, level);
  await chat.terminal.waitFor(TAKES_KEYS);

  return digits.filter({ hasText: /^\d{3} \d{3}$/ }).innerText();
}

export async function pair(page: Page, chat: Chat, level?: Level) {
  await typeCode(page, chat, level);
  chat.terminal.type('y');
  await chat.terminal.waitFor('Mobile App connected!');
  await page.getByRole('heading', { name: 'Banana' }).waitFor();
}

interface Options {
  level?: Level;
  locale?: string;
  files?: Record<string, string>;
  relayFlags?: string[];
  /** Runs before the app first loads. */
  prepare?(page: Page): Promise<unknown>;
}

/** Ends with the chat's feed on the phone's screen. */
export async function pairedChat(
  script: Script,
  { level, locale, files, relayFlags, prepare }: Options = {},
) {
  const [relay, page] = await Promise.all([startRelay(relayFlags), openPhone(locale)]);

  await prepare?.(page);

  const [chat] = await Promise.all([openChatOn(relay.url, script, { files }), page.goto(relay.url)]);

  await pair(page, chat, level);
  await page.locator('a.chat.open').tap();

  return { ...chat, chat, relay, page };
}
