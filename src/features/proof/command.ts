/** `/prove [command]` */
import { withProgress } from '../../agent/turn.ts';
import { openStore } from '../../engine/checkpoints.ts';
import type { CommandContext } from '../../engine/command.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { type CheckResult, proofInWords } from '../../protocol/receipt.ts';
import { joinChanges } from '../../workspace/checkpoints/joining.ts';
import { readHistory } from '../../workspace/checkpoints/restoring.ts';
import { checkPlanOf, checkTimeoutOf } from '../check/index.ts';
import { chooseCheck, givenCheck } from './choosing.ts';
import { prove } from './prove.ts';
import { hasBoth, type Split, splitChanges } from './split.ts';
import { noteOn } from './turn-prover.ts';

/** A fix and its test may come in different turns, so it goes back until it has both. */
async function latestWork({ session, configuration }: CommandContext): Promise<Split | undefined> {
  const { checkpoints } = session.chat;
  const store = await openStore(configuration);
  const { turns } = checkpoints.length > 0 ? await readHistory(store) : { turns: [] };
  const standing = checkpoints.flatMap(
    ({ id }) => turns.find((turn) => turn.id === id && !turn.undone) ?? [],
  );
  let split: Split | undefined;

  for (let count = 1; count <= standing.length; count += 1) {
    const changes = standing.slice(-count).flatMap((turn) => turn.changes);

    split = await splitChanges(store, await store.locked(() => joinChanges(store, changes)));

    if (hasBoth(split)) {
      break;
    }
  }

  return split;
}

export async function proveLatest(
  context: CommandContext,
  argument: string,
  checks: readonly CheckResult[],
): Promise<CommandResult> {
  const { session, configuration, signal, say } = context;
  const { root } = configuration;
  const split = await latestWork(context);

  if (!split) {
    return { text: say('This chat has changed no files, so there is nothing to prove.') };
  }

  const configured = checkPlanOf(configuration, session.permissionState.mode)?.command;
  const check = argument
    ? givenCheck(argument, root)
    : (chooseCheck(checks, split.tests) ?? (configured ? givenCheck(configured, root) : undefined));

  if (!check) {
    return { text: say('No test command has passed in this chat. Name one, as in: /prove npm test') };
  }

  const proof = await withProgress(context, say('Trying the tests without the change'), () =>
    prove({ session, split, check, timeoutMs: checkTimeoutOf(configuration), signal }),
  );

  if (proof.verdict === 'passes_without_change') {
    session.chat.addNote(noteOn(proof.command));
  }

  return { text: proofInWords(proof, say) };
}
