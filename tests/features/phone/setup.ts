import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { textOf } from '../../../src/protocol/messages.ts';
import type { Choice, Level, RemoteQuestion } from '../../../src/remote/messages.ts';
import type { PhoneLink } from '../../../src/remote/phone/link.ts';
import type { PhoneChat } from '../../../src/remote/phone/view.ts';
import { shell } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { pairPhone, savePairingOn, startRelay } from '../../support/relay.ts';
import { KEYS, type startTerminal } from '../../support/terminal.ts';

export const DONE = { text: 'All done.' };

export const touches = (name: string) => ({ calls: [shell(`touch ${name}`)] });

/** The last of the phone's chats to change, or the one with that id. */
export const chatOn = (phone: PhoneLink, id?: string) =>
  phone.view.chats.findLast((chat) => chat.id === (id ?? chat.id)) as PhoneChat;

/** The messages that the phone shows, a sub-agent's included, each with its text. Empty replies are left out. */
export function shownOn(phone: PhoneLink, id?: string) {
  return (chatOn(phone, id)?.entries ?? []).flatMap(({ event, approval }) => {
    const { message } = event.type === 'child' ? event.event : event;

    return message && (message.role === 'tool' || textOf(message))
      ? { ...message, text: textOf(message), approval, agent: event.label }
      : [];
  });
}

export const textsOn = (phone: PhoneLink, id?: string) => shownOn(phone, id).map(({ text }) => text);

/** Waits until the phone has a chat open. */
export async function openOn(phone: PhoneLink, id?: string) {
  await expect.poll(() => chatOn(phone, id)?.presence).toBe('open');

  return chatOn(phone, id);
}

/** A machine that is paired with a connected phone. `machineUrl` is the relay as the machine reaches it. */
export async function pairedMachine(relayUrl: string, files = {}, machineUrl = relayUrl, level = 'approve') {
  const machine = createMachine(files);
  const paired = await pairPhone(relayUrl);

  savePairingOn(machine, { ...paired.onMachine, relayUrl: machineUrl, level });

  return {
    ...paired,
    machine,
    has: (name: string) => existsSync(join(machine.project, name)),
    open: async (script: Script, options = {}) => openChat(machine, await modelServer(script), options),
  };
}

/** With full control, on a relay of its own. */
export async function controlledMachine(files = {}, relayFlags: string[] = []) {
  const relay = await startRelay(relayFlags);

  return { relay, ...(await pairedMachine(relay.url, files, relay.url, 'full')) };
}

export const says = (text: string) => ({ text, photos: [] });

/** Waits for a question of that kind, and returns it. */
export async function questionOn(phone: PhoneLink, kind: string) {
  const find = () => chatOn(phone)?.state.questions.find((question) => question.kind === kind);

  await expect.poll(find).toBeDefined();

  return find() as RemoteQuestion;
}

export async function choose(phone: PhoneLink, kind: string, answer: Choice) {
  const question = await questionOn(phone, kind);

  await phone.choose(chatOn(phone), question.id, answer);
  await expect.poll(() => chatOn(phone).state.questions).not.toContainEqual(question);

  return question;
}

export async function chooseLevel(terminal: ReturnType<typeof startTerminal>, level: Level = 'approve') {
  await terminal.waitFor('→ Approve only');

  if (level === 'full') {
    terminal.type(KEYS.down);
    await terminal.waitFor('→ Full control');
  }

  terminal.type(KEYS.enter);
}
