/** Decides whether a turn gets a proof, and keeps that for as long as the turn's files stay the same. */
import { type Turn, withProgress } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { openStore } from '../../engine/checkpoints.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { CheckResult, Proof, Receipt } from '../../protocol/receipt.ts';
import type { Change } from '../../workspace/checkpoints/entries.ts';
import { checkTimeoutOf } from '../check/index.ts';
import { type Candidate, chooseCheck } from './choosing.ts';
import { inconclusive, prove } from './prove.ts';
import { hasBoth, splitChanges } from './split.ts';

const QUICK_CHECK_MS = 30_000;
/** For each run of a proof that nobody asked for. */
const UNASKED_TIMEOUT_MS = 90_000;
/** A proof takes at most this share of the time that the turn has left. */
const SHARE_OF_TIME_LEFT = 0.5;

export function noteOn(command: string): string {
  return `\`${command}\` also passes in a copy with your tests and the code from before your change, so the tests do not show the change. Make a test fail without it, or say why none can, as for a refactor. Do not take your change back to try this: it is tried again for you.`;
}

export class TurnProver {
  private latest: { key: string; check: Candidate | undefined; proof: Proof } | undefined;
  private hasTold = false;

  constructor(
    private readonly session: ChatContext,
    private readonly turn: Turn,
    private readonly isAskedFor: boolean,
  ) {}

  /** True when the model was told that its tests pass without its change. That happens once. */
  async tellModel(): Promise<boolean> {
    const proof = this.hasTold ? undefined : await this.current(true);

    if (proof?.verdict !== 'passes_without_change' || this.turn.signal.aborted) {
      return false;
    }

    this.hasTold = true;
    this.turn.chat.addNote(noteOn(proof.command));

    return true;
  }

  async forReceipt(isDone: boolean): Promise<Partial<Receipt> | undefined> {
    const proof = await this.current(isDone);

    return proof && { proof };
  }

  private async current(mayRun: boolean): Promise<Proof | undefined> {
    const { changes: all, checks, isWhole } = await this.turn.journal.progress();
    const changes = all.filter(({ isIgnored }) => !isIgnored);
    // The user's own edits show only in that the checks go stale.
    const key = JSON.stringify([changes, checks.some(({ stale, exitCode }) => !stale && exitCode === 0)]);
    const { latest, isAskedFor, turn } = this;

    if (latest?.key === key) {
      return latest.proof;
    }

    if (!mayRun || !isWhole) {
      const reason = mayRun
        ? turn.say('some changes were not recorded')
        : turn.say('the turn did not finish');

      return isAskedFor ? inconclusive('', reason) : undefined;
    }

    return this.run(changes, checks, key).catch((error: unknown) =>
      isAskedFor || latest ? inconclusive('', messageOf(error)) : undefined,
    );
  }

  private async run(changes: Change[], checks: CheckResult[], key: string): Promise<Proof | undefined> {
    const { session, turn, isAskedFor } = this;
    const { configuration, workspace } = session;
    const usable = checks.filter(
      ({ stale, invocation }) => isAskedFor || (!stale && (invocation?.lineMs ?? 0) < QUICK_CHECK_MS),
    );

    if (
      !isAskedFor &&
      !this.latest &&
      (usable.length === 0 || checks.some(({ required, exitCode }) => required && exitCode !== 0))
    ) {
      return undefined;
    }

    const split = await splitChanges(await openStore(configuration), changes);
    // A model that has improved its tests need not run them again, since the proof does.
    const check = chooseCheck(usable, split.tests) ?? this.latest?.check;

    if (!isAskedFor && !(check && hasBoth(split) && (await workspace.sandboxAvailability()).available)) {
      return undefined;
    }

    const leftMs = turn.timeLimit && Math.max(0, turn.timeLimit.endsAt - Date.now());
    const limits = leftMs === undefined ? [] : [AbortSignal.timeout(Math.floor(leftMs * SHARE_OF_TIME_LEFT))];
    const proof = await withProgress(turn, turn.say('Trying the tests without the change'), () =>
      prove({
        session,
        split,
        check,
        timeoutMs: isAskedFor ? checkTimeoutOf(configuration) : UNASKED_TIMEOUT_MS,
        signal: AbortSignal.any([turn.signal, ...limits]),
      }),
    );

    this.latest = { key, check, proof };

    return proof;
  }
}
