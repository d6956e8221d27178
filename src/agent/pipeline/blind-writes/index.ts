/** Decides whether a call would destroy text that the model never read, left out, or saw only as a stand-in. */

import type { TextChange } from '../../tool.ts';
import type { Turn, WatchedCall } from '../../turn.ts';
import { refuseStandIn } from './stand-ins.ts';

/** Most commands have neither, and need not be parsed. */
const REDIRECT_OR_TEE = />|\btee\b/;

/** Throws, in words for the model, if the call must not run. Nobody has approved it yet, so no error quotes a file. */
export async function refuseBlindWrite(turn: Turn, call: WatchedCall): Promise<void> {
  const changes = await changesOf(turn, call);

  await refuseStandIn(turn, call, changes);

  for (const change of changes) {
    (await import('./lost-text.ts')).refuseLostText(turn, change);
  }
}

async function changesOf({ workspace }: Turn, { prepared }: WatchedCall): Promise<TextChange[]> {
  const lines = prepared.effects.flatMap((effect) => {
    if (effect.kind === 'terminal_input') {
      return { command: effect.input, cwd: workspace.root };
    }

    return effect.kind === 'command' ? effect : [];
  });
  const changes = prepared.change ? [prepared.change] : [];

  for (const { command, cwd } of lines.filter((line) => REDIRECT_OR_TEE.test(line.command))) {
    const { shellChanges } = await import('./shell-changes.ts');

    changes.push(...shellChanges(workspace, command, cwd));
  }

  return changes;
}
