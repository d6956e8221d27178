/** The phone app in real Chromium, paired through the built relay with the built chat in a terminal. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Locator, Page } from 'playwright-core';
import { afterAll, test as anyTest, expect, onTestFinished } from 'vitest';
import { openChat, TAKES_KEYS } from '../frontends/tui/open-chat.ts';
import { findChromium, launchChromium, PHONE_SCREEN } from '../support/chromium.ts';
import type { Script } from '../support/model-server/index.ts';
import { startRelay } from '../support/relay.ts';

export const test = anyTest.skipIf(!findChromium() && process.env.BANANA_REQUIRE_LIVE !== '1');

export type Chat = Awaited<ReturnType<typeof openChat>>;

let browser: Promise<Browser> | undefined;

afterAll(async () => (await browser)?.close());

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const requestCard = (page: Page) => page.getByRole('region', { name: 'Request' });
export const asked = (page: Page, command: string) =>
  requestCard(page).locator('.command', { hasText: command }).waitFor();
export const gone = (locator: Locator) => locator.waitFor({ state: 'detached' });
export const exists = ({ machine }: Chat, name: string) => existsSync(join(machine.project, name));

/** A phone with nothing stored. The test fails on an uncaught error, or on anything that the policy had to block. */
export async function openPhone() {
  browser ??= launchChromium();

  const context = await (await browser).newContext(PHONE_SCREEN);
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
export async function typeCode(page: Page, { terminal }: Chat) {
  await button(page, 'Get a pairing code').tap();
  terminal.send(`/remotetooling ${await page.getByLabel('Pairing code').innerText()}`);
  await terminal.waitFor(TAKES_KEYS);

  return page.getByLabel('Check number').innerText();
}

export async function pair(page: Page, chat: Chat) {
  await typeCode(page, chat);
  chat.terminal.type('y');
  await chat.terminal.waitFor('Mobile App connected!');
  await page.getByRole('heading', { name: 'Banana' }).waitFor();
}

interface Options {
  files?: Record<string, string>;
  relayFlags?: string[];
  /** Runs before the app first loads. */
  prepare?(page: Page): Promise<unknown>;
}

/** Ends with the chat's feed on the phone's screen. */
export async function pairedChat(script: Script, { files, relayFlags, prepare }: Options = {}) {
  const [relay, page] = await Promise.all([startRelay(relayFlags), openPhone()]);

  await prepare?.(page);

  const [chat] = await Promise.all([openChatOn(relay.url, script, { files }), page.goto(relay.url)]);

  await pair(page, chat);
  await page.getByRole('link', { name: 'Idle' }).tap();

  return { ...chat, chat, relay, page };
}
