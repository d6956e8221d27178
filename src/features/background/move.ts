/** `/background`: stops the chat at a point from which another process can go on, and takes that up again there. */
import type { CommandContext } from '../../engine/command.ts';
import type { Holder } from '../../engine/configuration/options.ts';
import type { FeatureServices } from '../../engine/feature.ts';
import type { Grant } from '../../permissions/grants.ts';
import type { CommandResult } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { MovedChat } from '../../protocol/open-chats.ts';
import type { Tracker } from './tracker.ts';

/** These only wait, so they lose nothing by starting over. */
const WAITING_TOOLS = ['ask_user', 'wait_for'];

function runningCall({ calls }: Tracker): { subject: string } | undefined {
  return [...calls.values()].find(({ name, isRunning }) => isRunning && !WAITING_TOOLS.includes(name));
}

/** A request to the model, or a question, can be made again. A call that runs cannot. */
function canStop(tracker: Tracker, isAsking: boolean): boolean {
  const { phase, session } = tracker;
  const awaitsPlanApproval = phase === 'ending' && isAsking && session.permissionState.mode === 'plan';

  return phase === 'idle' || ((phase === 'stepping' || awaitsPlanApproval) && !runningCall(tracker));
}

async function runningJobs({ client }: FeatureServices, chatId: string): Promise<string[]> {
  const { jobs } = (await client.snapshot(chatId, 0)).state;

  return jobs.filter(({ state }) => state === 'running').map(({ command }) => command);
}

/** Resolves to undefined when the user interrupts first. */
function stopWhenPossible(
  { session, signal, say, emit }: CommandContext,
  services: FeatureServices,
  tracker: Tracker,
  isAsking: boolean,
): Promise<MovedChat | undefined> {
  const chatId = session.chat.id;
  const queued: string[] = [];

  async function handOver(): Promise<MovedChat> {
    const isInTurn = tracker.phase !== 'idle';
    // A reply whose calls are still open is counted when they have run.
    const steps = tracker.steps - Number(session.chat.history.unansweredCalls.length > 0);
    const grantsInTurn = [...session.policy.sessionGrants];

    tracker.forward = (text): void => void queued.push(text);
    services.emit({ type: 'moved', chatId });

    queued.push(...(await session.handOver()));

    const grants = [...session.policy.sessionGrants];
    const { mode, yolo } = session.permissionState;
    const hasChangedFiles = tracker.outcome.some(
      (event) => event.type === 'receipt' && event.receipt.files.length > 0,
    );

    return {
      chatId,
      settings: await services.client.request('settings.carry'),
      mode,
      yolo,
      grants,
      stoppedJobs: await runningJobs(services, chatId),
      turn: isInTurn
        ? { steps, hasChangedFiles, grants: grantsInTurn.filter((grant) => !grants.includes(grant)) }
        : undefined,
      queued,
    };
  }

  return new Promise((resolve) => {
    const { promise: gate, open } = closedGate();

    function finish(moved?: Promise<MovedChat>): void {
      signal.removeEventListener('abort', cancel);
      tracker.gate = undefined;
      open();
      resolve(moved);
    }

    function cancel(): void {
      tracker.followers.delete(look);
      finish();
    }

    function look(event?: EngineEvent): void {
      if (canStop(tracker, event ? event.type === 'question' : isAsking)) {
        tracker.followers.delete(look);
        finish(handOver());
      }
    }

    tracker.gate = gate;
    tracker.followers.add(look);
    signal.addEventListener('abort', cancel);
    look();

    if (!tracker.forward) {
      const text = say(
        'The chat moves to the background when this ends: {0}. You can close the terminal now.',
        runningCall(tracker)?.subject ?? say('the current step'),
      );

      emit({ type: 'notice', level: 'info', text });
    }
  });
}

function closedGate(): { promise: Promise<void>; open(): void } {
  let open = (): void => {};
  const promise = new Promise<void>((resolve) => {
    open = resolve;
  });

  return { promise, open };
}

export async function moveOut(
  context: CommandContext,
  services: FeatureServices,
  holder: Holder,
  tracker: Tracker,
): Promise<CommandResult> {
  const { session, say, ask, signal } = context;
  const chatId = session.chat.id;

  // It is in the background already, so the client that asks only has to leave.
  if (!holder.moveOut) {
    return { exit: true };
  }

  if (session.isIdle && session.chat.history.messages.length === 0) {
    throw new BananaError('invalid_input', say('This chat is empty. Send a message first.'));
  }

  const jobs = await runningJobs(services, chatId);
  const title = say('Running jobs cannot move with the chat. Stop them, and tell the model?');
  // Behind another question this one would not be seen, so the user is asked to deal with that first.
  const { questions } = (await services.client.snapshot(chatId, 0)).state;

  if (jobs.length > 0 && questions.length > 0) {
    throw new BananaError('busy', say('Running jobs cannot move with the chat. Answer the question first.'));
  }

  if (jobs.length > 0 && !(await ask({ kind: 'confirm', title, details: jobs.join('\n') }))) {
    return {};
  }

  if (!signal.aborted && !tracker.gate && !tracker.forward) {
    const moved = stopWhenPossible(context, services, tracker, questions.length > 0);

    holder.moveOut(moved);
    await moved;
  }

  return {};
}

/** The chat is open here, with its settings. Its turn goes on, and this does not wait for it. */
export async function moveIn(
  tracker: Tracker,
  { mode, yolo, grants, stoppedJobs, turn }: MovedChat,
): Promise<void> {
  const { session } = tracker;
  const turnGrants = (turn?.grants ?? []) as Grant[];

  Object.assign(session.permissionState, { mode, yolo });
  await session.policy.grant([...(grants as Grant[]), ...turnGrants], 'session');

  if (stoppedJobs.length > 0) {
    // A note must not come between a call and its result.
    tracker.note = `This chat moved to another process, which stopped these jobs. Their ids are void. Start again any that is still needed:\n${stoppedJobs.join('\n')}`;
  }

  if (turn) {
    void session.continueTurn(turn).then(() => {
      for (const grant of turnGrants) {
        session.policy.revoke(grant);
      }
    });
  }
}
