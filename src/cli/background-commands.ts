/** `ps`, `attach`, `send` and `stop`. None of them loads an engine. */
import manifest from '../../package.json' with { type: 'json' };
import { EXIT_CODES } from '../frontends/exit-codes.ts';
import { print, printDiagnostic } from '../frontends/headless.ts';
import { findChatId, findOpenChat, reachChat } from '../link/background.ts';
import { followLog } from '../platform/background-chats.ts';
import { endProcess } from '../platform/detached.ts';
import { findDirectories } from '../platform/environment.ts';
import { listOpenChats } from '../platform/open-chats.ts';
import { BananaError } from '../protocol/errors.ts';
import type { Host } from '../protocol/host.ts';
import type { OpenChat } from '../protocol/open-chats.ts';
import type { BackgroundInvocation } from './background-arguments.ts';
import type { SharedFlags } from './server-arguments.ts';

const UNLIMITED_WIDTH = 1000;

function isTerminal(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY;
}

async function reach(
  host: Host,
  chatId: string,
  { llmKey, maxCost }: SharedFlags,
): ReturnType<typeof reachChat> {
  let isRevived = false;
  const reached = await reachChat(host, chatId, {
    flags: { ...(llmKey !== undefined && { llmKey }), ...(maxCost !== undefined && { maxCost }) },
    onRevived(said): void {
      isRevived = true;
      process.stderr.write(said);
    },
  });

  if (!isRevived && maxCost !== undefined) {
    await reached.client.close();

    throw new BananaError('busy', 'The cap of a chat that is open cannot be changed. Stop the chat first.');
  }

  return reached;
}

export async function attach(
  commandName: string,
  host: Host,
  chatId: string,
  flags: SharedFlags,
): Promise<number> {
  if (!isTerminal()) {
    throw new BananaError('unsupported', `attach needs a terminal. In a script, use ${commandName} send.`);
  }

  const [{ client, closed }, { runChat }] = await Promise.all([
    reach(host, chatId, flags),
    import('../frontends/tui/main.ts'),
  ]);
  let hasEnded = false;
  const attached = {
    chatId,
    closed: closed.then(() => {
      hasEnded = true;
    }),
    hasEnded: (): boolean => hasEnded,
  };

  try {
    return await runChat(client, { env: host.env, version: manifest.version, commandName, attached });
  } finally {
    await client.close();
  }
}

async function ps(commandName: string, host: Host, asJson: boolean | undefined): Promise<number> {
  const list = (): OpenChat[] => listOpenChats(findDirectories(host));

  if (asJson) {
    const rows = list().map(({ id, title, workspace, state }) => ({ id, title, workspace, state }));

    process.stdout.write(`${JSON.stringify(rows)}\n`);
  } else if (isTerminal() && host.env.TERM !== 'dumb') {
    const picked = await (await import('../frontends/background/picker.ts')).pickOpenChat(list, host);

    return picked ? attach(commandName, host, picked.id, {}) : EXIT_CODES.done;
  } else {
    const { drawRows, NO_CHATS } = await import('../frontends/background/rows.ts');
    const [heading, rows] = drawRows(list(), host.home, UNLIMITED_WIDTH);

    print(rows.length === 0 ? NO_CHATS : [heading, ...rows.flat()].join('\n'));
  }

  return EXIT_CODES.done;
}

async function send(host: Host, chatId: string, typed: string, flags: SharedFlags): Promise<void> {
  const { readPrompt } = await import('../frontends/prompt-input.ts');
  const text = typed === '-' ? await readPrompt(process.stdin, 'stdin') : typed;

  if (!text?.trim()) {
    throw new BananaError('invalid_input', 'The message is empty.');
  }

  const { client, chat } = await reach(host, chatId, flags);

  try {
    const how = await client.request('background.deliver', { chatId, text });

    print(how === 'started' ? 'Started a turn.' : "Queued for the turn's next step.");

    if (chat.waitsFor) {
      printDiagnostic(`That step waits for an answer, which attach can give: ${chat.waitsFor}`);
    }
  } finally {
    await client.close();
  }
}

async function stop(host: Host, chatId: string): Promise<void> {
  const chat = findOpenChat(host, chatId);
  const readLog = followLog(findDirectories(host), chatId);

  if (chat?.kind === 'server') {
    throw new BananaError(
      'busy',
      `The chat ${chatId} belongs to another program, which may hold more. Close it there.`,
    );
  }

  await (chat && endProcess(chat.pid, chat.birth));
  // Such as where a worktree's work is kept.
  process.stderr.write(readLog());
  print(
    chat && !findOpenChat(host, chatId)
      ? `Stopped ${chatId}.`
      : `The chat ${chatId} ${chat ? 'has been opened again' : 'is not running'}.`,
  );
}

export async function runBackgroundCommand(
  commandName: string,
  invocation: BackgroundInvocation,
  host: Host,
): Promise<number> {
  if (invocation.command === 'ps') {
    return ps(commandName, host, invocation.flags.json);
  }

  const chatId = await findChatId(host, invocation.id);

  if (invocation.command === 'attach') {
    return attach(commandName, host, chatId, invocation.flags);
  }

  await (invocation.command === 'send'
    ? send(host, chatId, invocation.text, invocation.flags)
    : stop(host, chatId));

  return EXIT_CODES.done;
}
