/** The critic in a chat: `/review`, and the review that ends each turn under `autoReview`. */

import { relative } from 'node:path';
import { notice, type Turn, withProgress } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { openStore } from '../../engine/checkpoints.ts';
import type { CommandContext } from '../../engine/command.ts';
import { repositoryTopOf } from '../../platform/paths.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { messageOf } from '../../protocol/errors.ts';
import { typedTextOf } from '../../protocol/messages.ts';
import type { Verdict } from '../../protocol/review.ts';
import { combine } from '../../workspace/checkpoints/entries.ts';
import type { Dossier } from './dossier.ts';
import { gitPatch } from './git-tree.ts';
import type { Ledger } from './ledger.ts';
import { checkpointPatch, dossierPartsOf, type Patch } from './patch.ts';
import { budgetFor, reviewPatch } from './review.ts';
import { patchOfTurns } from './run-patch.ts';
import { headline, revisionRequest, verdictMarkdown, verdictText } from './wording.ts';

const NO_TASK = 'No task was given. Judge the change by what it evidently sets out to do.';
const EARLIER_MESSAGES = 3;

interface ReviewedChanges {
  patch: Patch;
  task: string;
  /** Tells the user which changes these are. */
  scope: string;
}

/** The latest first, since a long task loses its end. A message such as "do it" needs those before it. */
function taskOf({ chat }: Pick<ChatContext, 'chat'>, earlierCount: number): string {
  const [latest = NO_TASK, ...before] = chat.history.prompts.map(typedTextOf).reverse();
  const earlier = before.slice(0, earlierCount);

  return [
    latest,
    ...(earlier.length > 0 ? ["The user's earlier messages, latest first:", ...earlier] : []),
  ].join('\n\n');
}

async function findChanges({
  session,
  configuration,
  say,
}: CommandContext): Promise<ReviewedChanges | undefined> {
  const { checkpoints, history } = session.chat;
  const { root, options } = configuration;
  const turns = history.prompts.length;
  const last = await patchOfTurns(
    configuration,
    checkpoints.filter(({ turn }) => turn === turns),
  );

  if (last.bytes.length > 0) {
    return {
      patch: last,
      task: taskOf(session, EARLIER_MESSAGES),
      scope: say("Reviewed: the last turn's changes."),
    };
  }

  const all = await patchOfTurns(configuration, checkpoints);

  if (all.bytes.length > 0) {
    return { patch: all, task: taskOf(session, turns), scope: say("Reviewed: this chat's changes.") };
  }

  const top = repositoryTopOf(root);
  const patch = top && (await gitPatch({ top, within: relative(top, root) || '.', env: options.host.env }));

  return patch && patch.bytes.length > 0
    ? { patch, task: NO_TASK, scope: say('Reviewed: the uncommitted changes.') }
    : undefined;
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

export async function reviewCommand(
  context: CommandContext,
  ledger: Ledger,
  focus: string,
): Promise<CommandResult> {
  const { session, signal, ask, say } = context;
  const subject = await findChanges(context);

  if (!subject) {
    return { text: say('There are no changes to review.') };
  }

  const { patch, task, scope } = subject;
  const dossier = { task, focus, ...dossierPartsOf(patch), ...ledger.evidence() };
  const verdict = await reviewWithProgress(session, dossier, signal).catch((error: unknown) => {
    if (!signal.aborted) {
      throw error;
    }
  });

  if (!verdict) {
    return { text: say('The review was stopped.') };
  }

  if (verdict.isUnreadable) {
    return { text: headline(verdict, say) };
  }

  const hasPoints = !verdict.ok || verdict.directives.length > 0;
  const isSent =
    hasPoints &&
    (await ask({
      kind: 'confirm',
      title: say("Send the critic's points to the model?"),
      details: `${scope}\n\n${verdictText(verdict, say)}`,
    }));
  // A terminal keeps a question's details on screen, and other clients may not.
  const isShown = hasPoints && context.configuration.options.interactive;

  return {
    ...(!isShown && { markdown: `${scope}\n\n${verdictMarkdown(verdict, say)}` }),
    ...(isSent && { send: { text: revisionRequest(verdict), literal: true } }),
  };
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
      task: taskOf(session, EARLIER_MESSAGES),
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
