/** What the hooks of each event do to a chat, from its start to its end. */

import { notice, type SummaryRequest, type Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Attachment, FeatureServices } from '../../engine/feature.ts';
import type { Prompt } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import { type AssistantMessage, textOf } from '../../protocol/messages.ts';
import { HookRunner, type Verdict } from './runner.ts';
import { ToolHooks } from './tool-hooks.ts';

/** How often in one turn the hooks may send the model back to work. */
const MAX_ROUNDS = 5;
const IDLE_MS = 60_000;

function contextIn(verdicts: readonly Verdict[]): string[] {
  return verdicts.flatMap(({ context }) => context || []);
}

function reasonsIn(verdicts: readonly Verdict[]): string {
  return verdicts.flatMap(({ kind, text }) => (kind === 'objected' ? text : [])).join('\n');
}

export class ChatHooks {
  readonly tools: ToolHooks;

  private readonly runner: HookRunner;
  private readonly rounds = new WeakMap<Turn, number>();
  private readonly unsubscribe: () => void;
  private starting: Promise<void> | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private isInTurn = false;

  constructor(
    private readonly session: ChatContext,
    private readonly services: Pick<FeatureServices, 'configuration' | 'client'>,
  ) {
    this.runner = new HookRunner(session, services.configuration);
    this.tools = new ToolHooks(this.runner, services.configuration);
    this.unsubscribe = services.client.subscribe((event) => this.follow(event));
  }

  /** The user can type meanwhile. Their first message waits for it. */
  start(source: string, after: Promise<unknown>): void {
    this.starting = after.then(() => this.runStart(this.runner.outsideTurn, source));
    this.runner.inBackground(this.starting);
  }

  async screenPrompt(turn: Turn, { text }: Prompt): Promise<Attachment[]> {
    await this.untilStarted(turn);
    this.runner.stopReason = undefined;

    const runs = this.runner.runsFor('beforePrompt', { prompt: text });
    const verdicts = await this.runner.runAll({ signal: turn.signal }, 'beforePrompt', runs, [
      'objected',
      'failed',
    ]);
    const broken = verdicts.find(({ kind, hook }) => kind === 'failed' && !hook.claude);
    const reason = reasonsIn(verdicts) || broken?.text || this.takeStopReason();

    turn.signal.throwIfAborted();

    if (reason) {
      throw new BananaError('stopped', turn.say('A hook kept your message from being sent. {0}', reason));
    }

    this.addLateContext(turn);

    return contextIn(verdicts).map((context) => ({
      label: 'hook',
      part: { type: 'text', text: `<note>\nA hook adds:\n${context}\n</note>` },
    }));
  }

  beforeStep(turn: Turn): void {
    const reason = this.takeStopReason();

    if (reason) {
      throw new BananaError('stopped', turn.say('A hook ended the turn. {0}', reason));
    }

    this.addLateContext(turn);
  }

  async beforeEnd(turn: Turn, reply: AssistantMessage): Promise<boolean> {
    const { parent, label } = this.session;
    const event = parent ? 'subAgentEnd' : 'turnEnd';
    const round = this.rounds.get(turn) ?? 0;
    const facts = { agent_type: label, last_assistant_message: textOf(reply), stop_hook_active: round > 0 };
    const runs = this.runner.runsFor(event, facts, label);
    const reasons = reasonsIn(
      await this.runner.runAll(turn, event, runs, round < MAX_ROUNDS ? ['objected'] : []),
    );
    const stopReason = this.takeStopReason();
    const { say, emit } = turn;

    if (stopReason) {
      emit(notice('info', say('A hook ended the turn. {0}', stopReason)));
    } else if (reasons && round < MAX_ROUNDS) {
      this.rounds.set(turn, round + 1);
      turn.chat.addNote(`A hook that the user set up says that the work is not finished:\n${reasons}`);
      emit(notice('info', say('A hook sent the model back to work: {0}', reasons)));

      return true;
    } else if (reasons) {
      emit(
        notice(
          'warning',
          say('A hook still objects after {0} rounds, so the turn ends here: {1}', round, reasons),
        ),
      );
    }

    return false;
  }

  async beforeSummary(
    { signal, say }: Turn,
    { isAskedFor, focus }: SummaryRequest,
  ): Promise<string | undefined> {
    const trigger = isAskedFor ? 'manual' : 'auto';
    const runs = this.runner.runsFor(
      'beforeCompact',
      { trigger, custom_instructions: focus || null },
      trigger,
    );
    const verdicts = await this.runner.runAll({ signal }, 'beforeCompact', runs, ['objected']);
    const reason = reasonsIn(verdicts);

    if (reason) {
      throw new BananaError('stopped', say('A hook blocked the summary. {0}', reason));
    }

    return contextIn(verdicts).join('\n') || undefined;
  }

  /** The summary may have taken out what the hooks said at the start. */
  async afterSummary(turn: Turn): Promise<void> {
    await this.runStart({ signal: turn.signal }, 'compact');
    this.addLateContext(turn);
  }

  async end(reason: string): Promise<void> {
    const runs = this.runner.runsFor('chatEnd', { reason }, reason);

    await this.runner.runAll(this.runner.outsideTurn, 'chatEnd', runs);
  }

  async close(): Promise<void> {
    this.unsubscribe();
    clearTimeout(this.idleTimer);
    await this.runner.close();
  }

  private async runStart(scope: Pick<Turn, 'signal'>, source: string): Promise<void> {
    const runs = this.runner.runsFor('chatStart', { source, model: this.session.status.model }, source);
    const verdicts = await this.runner.runAll(scope, 'chatStart', runs);
    const reason = reasonsIn(verdicts);

    this.takeStopReason();
    this.runner.lateContext.push(...contextIn(verdicts));

    if (reason) {
      this.session.emit(notice('warning', this.services.configuration.say('A hook says: {0}', reason)));
    }
  }

  /** Esc ends the wait, but not the hooks. */
  private async untilStarted({ signal }: Turn): Promise<void> {
    if (this.starting && !signal.aborted) {
      await Promise.race([
        this.starting,
        new Promise((resolve) => signal.addEventListener('abort', resolve)),
      ]);
    }

    signal.throwIfAborted();
    this.starting = undefined;
  }

  private takeStopReason(): string | undefined {
    const { stopReason } = this.runner;

    this.runner.stopReason = undefined;

    return stopReason;
  }

  private addLateContext({ chat }: Turn): void {
    for (const context of this.runner.lateContext.splice(0)) {
      chat.addNote(`A hook adds:\n${context}`);
    }
  }

  private follow(event: EngineEvent): void {
    if (event.chatId !== this.session.chat.id) {
      return;
    }

    if (event.type === 'turn_start') {
      clearTimeout(this.idleTimer);
    } else if (event.type === 'turn_end') {
      this.idleTimer = setTimeout(
        () => this.notify('idle_prompt', 'Banana is waiting for your input'),
        IDLE_MS,
      );
      this.idleTimer.unref();
    } else if (event.type === 'question' && event.question.kind === 'approve') {
      this.notify('permission_prompt', `Banana needs your permission to use ${event.question.display.title}`);
    } else if (event.type === 'question' && this.isInTurn) {
      this.notify('elicitation_dialog', 'Banana has a question for you');
    }

    if (event.type === 'turn_start' || event.type === 'turn_end') {
      this.isInTurn = event.type === 'turn_start';
    }
  }

  private notify(type: string, message: string): void {
    const { interactive, attended } = this.services.configuration.options;
    const runs = this.runner.runsFor('notification', { message, notification_type: type }, type);

    if (interactive || attended) {
      this.runner.inBackground(this.runner.runAll(this.runner.outsideTurn, 'notification', runs));
    }
  }
}
