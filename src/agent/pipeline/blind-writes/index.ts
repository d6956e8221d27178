/** Decides whether a call would destroy text that the model never read, left out, or saw only as a stand-in. */

import { argumentsOf, stringsIn } from '../../../protocol/messages.ts';
import { concealKeys, standInWithin } from '../../secrets/concealment.ts';
import type { TextChange } from '../../tool.ts';
import type { Turn, WatchedCall } from '../../turn.ts';

/** Most commands have neither, and need not be parsed. */
const REDIRECT_OR_TEE = />|\btee\b/;

/** A command may spell a stand-in with escapes, or in several quoted pieces. */
const QUOTING = /[\\'"]/g;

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
  const changes = [...(prepared.changes ?? [])];

  for (const { command, cwd } of lines.filter((line) => REDIRECT_OR_TEE.test(line.command))) {
    const { shellChanges } = await import('./shell-changes.ts');

    changes.push(...shellChanges(workspace, command, cwd));
  }

  return changes;
}

/** Stops a call that would put the words shown in place of a secret where the secret belongs. */
async function refuseStandIn(turn: Turn, call: WatchedCall, changes: TextChange[]): Promise<void> {
  const sent = stringsIn(argumentsOf(call)).join('\n');

  for (const standIn of standInsOf(`${sent}\n${sent.replace(QUOTING, '')}`)) {
    if (await mayWrite(turn, call, changes, standIn)) {
      throw new Error(
        `Not run: "${standIn}" is only what you are shown in place of a secret, and this would write those words. ` +
          'Change the text around it with patch_file, copy it with a command such as cp or grep, or ask the user.',
      );
    }
  }
}

function standInsOf(text: string): string[] {
  const first = standInWithin(text);

  return first ? [first, ...standInsOf(text.replaceAll(first, '\n'))] : [];
}

async function mayWrite(
  turn: Turn,
  { prepared }: WatchedCall,
  changes: TextChange[],
  standIn: string,
): Promise<boolean> {
  const countIn = (text: string): number => text.split(standIn).length - 1;
  // A file may really hold the words. More of them are in doubt only if it has a secret that they could stand for.
  const isQuotedIn = (text = ''): boolean => countIn(text) > 0 && concealKeys(text, turn.keys) === text;
  const addsStandIn = ({ before = '', after }: TextChange): boolean =>
    countIn(after) > countIn(before) && !isQuotedIn(before);

  if (prepared.keepsArguments || changes.some(addsStandIn)) {
    return true;
  }

  if (prepared.changes) {
    return false;
  }

  for (const effect of prepared.effects) {
    if (effect.kind === 'command') {
      const { textsWrittenBy } = await import('./shell-changes.ts');

      if (!textsWrittenBy(turn.workspace, effect)?.every(isQuotedIn)) {
        return true;
      }
    } else if (effect.kind === 'undeclared' ? !effect.readOnly : !['read', 'url'].includes(effect.kind)) {
      return true;
    }
  }

  return false;
}
