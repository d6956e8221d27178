/** `/diff` in a terminal. All that it shows and does goes through `Client`, so the engine may be elsewhere. */
import type { CommandResult } from '../../../protocol/chat.ts';
import type { Client } from '../../../protocol/client/client.ts';
import { tallyText } from './drawing.ts';
import { Progress } from './progress.ts';
import { ChangesView, type Surroundings } from './view.ts';

/** The keys of the hunks that were kept, so that the next look at them shows it. */
const keptThrough = new WeakMap<Client, Set<string>>();

/** Resolves when the screen closes. Comments that were not sent go to the draft. */
export async function browseChanges(
  client: Client,
  chatId: string,
  line: string,
  surroundings: Surroundings,
): Promise<CommandResult> {
  const { screen, theme, questions } = surroundings;
  const { say } = theme;

  // An external engine has no such command, and says so itself.
  if (!(await client.listCommands()).some(({ name }) => name === '/diff')) {
    return client.runCommand(chatId, line);
  }

  const changes = await client.request('changes.open', { chatId, target: line.slice('/diff'.length).trim() });
  const kept = keptThrough.get(client) ?? new Set<string>();
  const progress = new Progress(client, changes, kept);

  keptThrough.set(client, kept);

  try {
    if (!(await progress.goTo(0))) {
      return { text: [say('There are no changes to show.'), ...changes.gaps].join('\n') };
    }

    // A queued or slow `/diff` may open in the middle of a sentence, whose every r would revert a hunk.
    await questions.waitForPause();

    const sendsComments = await new Promise<boolean>((resolve) => {
      screen.cover(new ChangesView(progress, surroundings, resolve));
    });
    const { message, tally } = progress;
    const lines = [
      [changes.title, tallyText(progress, theme)].filter(Boolean).join(': '),
      ...(tally.reverted > 0 ? [say('/undo takes the reverts back.')] : []),
    ];

    screen.uncover();

    return {
      text: lines.join('\n'),
      ...(message && (sendsComments ? { send: { text: message, literal: true } } : { draft: message })),
    };
  } finally {
    // The engine may be gone, and then so is what it held.
    await client.request('changes.close', { id: changes.id }).catch(() => {});
  }
}
