/** The critic in a chat: the review that ends each turn under `autoReview`. */

import { notice, type Turn, withProgress } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { openStore } from '../../engine/checkpoints.ts';
import { messageOf } from '../../protocol/errors.ts';
import { typedTextOf } from '../../protocol/messages.ts';
import type { Verdict } from '../../protocol/review.ts';
import { combine } from '../../workspace/checkpoints/entries.ts';
import type { Dossier } from './dossier.ts';
import type { Ledger } from './ledger.ts';
import { checkpointPatch, dossierPartsOf } from './patch.ts';
import { budgetFor, reviewPatch } from './review.ts';
import { headline, revisionRequest } from './wording.ts';

const NO_TASK = 'No task was given. Judge the change by what it evidently sets out to do.';
const EARLIER_MESSAGES = 3;

/** The latest first, since a long task loses its end. A message such as "do it" needs those before it. */
function taskOf({ chat }: Pick<ChatContext, 'chat'>): string {
  const [latest = NO_TASK, ...before] = chat.history.prompts.map(typedTextOf).reverse();
  const earlier = before.slice(0, EARLIER_MESSAGES);

  return [
    latest,
    ...(earlier.length > 0 ? ["The user's earlier messages, latest first:", ...earlier] : []),
  ].join('\n\n');
}

function reviewWithProgress(session: ChatContext, dossier: Dossier, signal: AbortSignal): Promise<Verdict> {
  const label = session.configuration.say('The critic is reading the changes');

  return withProgress(session, label, () => reviewPatch(session, dossier, signal));
}

function inPlainWords({ summary, issues, directives }: Verdict): string {
  const points =
    directives.length > 0 ? directives : issues.map(({ location, critique }) => `${location}: ${critique}`);

  return [summary, ...points.map((point) => `- ${point}`)].join('\n');
}

/** Use one for one turn. It resolves to true when the model has been asked to revise. A review that fails ends no turn. */
export function turnReviewer(session: ChatContext, ledger: Ledger): (turn: Turn) => Promise<boolean> {
  const { configuration } = session;
  let round = 0;
  let reviewed: Buffer | undefined;

  async function review(turn: Turn): Promise<boolean> {
    const { say } = configuration;
    const { rounds } = budgetFor(configuration, session.permissionState.mode);

    if (round >= rounds) {
      return false;
    }

    const { changes, checks } = await turn.journal.progress();
    const patch = await checkpointPatch(await openStore(configuration), combine(changes));

    // A model that changed nothing has answered the critic in words, and that is for the user to judge.
    if (patch.bytes.length === 0 || reviewed?.equals(patch.bytes)) {
      return false;
    }

    round += 1;
    reviewed = patch.bytes;

    const dossier = {
      task: taskOf(session),
      ...dossierPartsOf(patch),
      ...ledger.evidence(checks),
    };
    const verdict = await reviewWithProgress(session, dossier, turn.signal);
    const wantsRevision = !verdict.ok && !verdict.isUnreadable;
    const goesOn = wantsRevision && round < rounds;
    const lines = [
      headline(verdict, say),
      ...(verdict.isUnreadable ? [] : [inPlainWords(verdict)]),
      ...(wantsRevision && !goesOn ? [say('That was the last round of review for this turn.')] : []),
    ];

    turn.emit({ type: 'notice', level: verdict.ok ? 'info' : 'warning', text: lines.join('\n') });

    if (goesOn) {
      turn.chat.addNote(revisionRequest(verdict));
    }

    return goesOn;
  }

  return (turn) =>
    review(turn).catch((error: unknown) => {
      if (!turn.signal.aborted) {
        turn.emit(
          notice('warning', configuration.say('The changes were not reviewed: {0}', messageOf(error))),
        );
      }

      return false;
    });
}
