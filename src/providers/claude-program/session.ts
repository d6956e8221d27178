import { isDeepStrictEqual } from 'node:util';
import { BananaError } from '../../protocol/errors.ts';
import type { StreamEvent } from '../../protocol/events.ts';
import { callsOf, type Message } from '../../protocol/messages.ts';
import { createTurnReader, type MessageGroup } from '../history.ts';
import type { Connection, ModelEvent, ModelRequest } from '../provider.ts';
import { Reply } from '../reply.ts';
import { TransientError } from '../retries.ts';
import { Bridge, ownName } from './bridge.ts';
import { Channel, type Incoming } from './channel.ts';
import { failureOfApi, failureOfResult, type Symptoms, UPDATE } from './failures.ts';
import { handOver } from './handover.ts';
import type { Launch } from './launch.ts';
import type { RetryLine } from './lines.ts';
import { brokenReply, ReplyReader } from './reply-reader.ts';

const DEFAULT_SILENCE_MS = 900_000;
const MAX_SILENCE_RETRIES = 2;

/** The values of `apiKeySource` that mean a bill for each token. */
const BILLED_BY_KEY = ['ANTHROPIC_API_KEY', 'apiKeyHelper', '/login managed key'];

/** One process of `claude`, and the history that it has seen. It is open only while that matches ours. */
export class ClaudeSession {
  readonly #bridge: Bridge;
  readonly #channel: Channel;
  readonly #turnsOf: (messages: readonly Message[]) => MessageGroup[];
  #seen: readonly Message[] = [];
  #heldCalls = 0;
  #offered: readonly string[] = [];
  #isBilledByKey = false;
  #costSoFar = 0;
  #unwatchSignal: (() => void) | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly launch: Launch,
    private readonly prefix: Omit<ModelRequest, 'messages'>,
  ) {
    this.#bridge = new Bridge(prefix.tools);
    this.#channel = new Channel(launch, prefix.system, this.#bridge);
    this.#turnsOf = createTurnReader({ connection, seesImages: true });
  }

  get isOpen(): boolean {
    return this.#channel.isOpen;
  }

  /** Whether the request adds just what the program waits for: its calls' results, or else the user's words. */
  isContinuedBy({ system, tools, messages }: ModelRequest): boolean {
    const added = messages.slice(this.#seen.length);

    return (
      this.isOpen &&
      added.length > 0 &&
      added.every(({ role }) => role === (this.#heldCalls > 0 ? 'tool' : 'user')) &&
      isDeepStrictEqual({ system, tools }, this.prefix) &&
      this.#seen.every((message, index) => isDeepStrictEqual(message, messages[index]))
    );
  }

  /** Whether it is in the middle of a turn of some other chat, such as the one that delegated this request. */
  isHeldForAnother({ messages }: ModelRequest): boolean {
    const reply = this.#seen.at(-1);
    const held = reply?.role === 'assistant' ? callsOf(reply)[0]?.id : undefined;
    // After a compaction, the same chat starts with another message.
    const isAnswered = messages.some((message) => message.role === 'tool' && message.callId === held);

    return this.isOpen && this.#heldCalls > 0 && this.#seen[0] !== messages[0] && !isAnswered;
  }

  close(reason?: unknown): void {
    this.#unwatchSignal?.();
    this.#channel.close(reason);
  }

  /** Streams the reply, and returns its `finish` event. */
  async *reply(request: ModelRequest, signal: AbortSignal): AsyncGenerator<StreamEvent, ModelEvent> {
    const reply = new Reply(this.connection, request);
    const reader = new ReplyReader(reply);
    const symptoms: Symptoms = {};

    this.#watch(signal);
    this.#channel.setAwaited(true);
    this.#send(request.messages.slice(this.#seen.length));

    while (!reply.stop) {
      yield* this.#read(await this.#nextLine(), reader, symptoms);
      yield* reply.takeEvents();
    }

    if (this.#isBilledByKey && reply.usage) {
      Object.assign(reply.usage, await this.#costOfReply());
    }

    const finish = reply.finishEvent();

    if (finish?.type !== 'finish') {
      throw brokenReply();
    }

    this.#seen = [...request.messages, finish.message];
    this.#heldCalls = callsOf(finish.message).length;

    const isWaiting =
      reader.leavesProgramWaiting(this.#offered) && (this.#heldCalls > 0 || (await this.#endsTurn()));

    if (!isWaiting) {
      this.close();
    } else if (this.#heldCalls === 0) {
      this.#unwatchSignal?.();
    }

    this.#channel.setAwaited(false);

    return finish;
  }

  #watch(signal: AbortSignal): void {
    const abort = (): void => this.close(signal.reason);

    this.#unwatchSignal?.();
    this.#unwatchSignal = (): void => signal.removeEventListener('abort', abort);
    signal.addEventListener('abort', abort);
  }

  #send(added: readonly Message[]): void {
    const turns = this.#turnsOf(added);

    if (this.#heldCalls === 0) {
      this.#channel.say(handOver(turns));

      return;
    }

    for (const result of turns.flatMap((turn) => (turn.side === 'user' ? turn.results : []))) {
      this.#bridge.supply(result);
    }
  }

  async #nextLine(): Promise<Incoming> {
    const { silenceTimeoutMs = DEFAULT_SILENCE_MS } = this.connection;
    const timer = setTimeout(() => {
      const reason = `claude sent nothing for ${silenceTimeoutMs / 1000} s`;

      this.close(new TransientError(reason, { maxRetries: MAX_SILENCE_RETRIES }));
    }, silenceTimeoutMs);

    return this.#channel.next().finally(() => clearTimeout(timer));
  }

  #read(line: Incoming, reader: ReplyReader, symptoms: Symptoms): StreamEvent[] {
    switch (line.type) {
      case 'stream_event':
        reader.read(line.event);
        break;
      case 'system':
        if (line.subtype === 'init') {
          this.#checkSetUp(line.tools, line.apiKeySource);
        } else if (line.subtype === 'api_retry') {
          return [announceRetry(line, reader)];
        }
        break;
      case 'assistant':
        if (!line.error && !reader.hasStarted) {
          throw new BananaError('unavailable', `claude gave a reply without streaming it. ${UPDATE}`);
        }

        symptoms.kind = line.error;
        break;
      case 'own_result':
        // The model must not be told that a call failed or timed out when it ran.
        if (!reader.hasStarted) {
          throw new TransientError('claude answered a tool call by itself');
        }

        reader.isAnsweredByProgram = true;
        break;
      case 'rate_limit_event':
        symptoms.limit = line.rate_limit_info.status === 'rejected' ? line.rate_limit_info : undefined;
        break;
      case 'result':
        throw failureOfResult(line, symptoms, this.launch);
    }

    return [];
  }

  #checkSetUp(offered: readonly string[], apiKeySource = ''): void {
    const { tools } = this.prefix;

    this.#offered = offered;
    this.#isBilledByKey = BILLED_BY_KEY.includes(apiKeySource);

    if (tools.length > 0 && !tools.some(({ name }) => offered.map(ownName).includes(name))) {
      throw new BananaError(
        'config',
        `claude did not take Banana's tools: it is too old, or a managed policy forbids MCP servers. ${UPDATE}`,
      );
    }
  }

  /** The reply is whole whatever happens here: at worst the next turn needs a new process. */
  async #endsTurn(): Promise<boolean> {
    for (;;) {
      const line = await this.#nextLine().catch(() => undefined);

      if (!line || ['result', 'user', 'stream_event'].includes(line.type)) {
        return line?.type === 'result' && !line.is_error;
      }
    }
  }

  /** The total in `result` comes only at the end of a turn: too late for a spending cap or an interrupt. */
  async #costOfReply(): Promise<{ reportedCost?: number }> {
    const { total_cost_usd: total = 0, model_usage: models = {} } = (await this.#channel.usageSoFar()) ?? {};
    const isGuess = Object.values(models).some(({ costBasis }) => costBasis === 'unknown');
    const reportedCost = total - this.#costSoFar;

    this.#costSoFar = Math.max(total, this.#costSoFar);

    return reportedCost > 0 && !isGuess ? { reportedCost } : {};
  }
}

/** Throws where waiting cannot help. One retry after a 401 is how the program renews its login. */
function announceRetry(line: RetryLine, reader: ReplyReader): StreamEvent {
  const { attempt, error: kind, error_status: status, usage_limit: limit } = line;
  const words = `${kind.replaceAll('_', ' ')}${status ? ` (${status})` : ''}`;

  if (limit || (kind === 'authentication_failed' && attempt > 1)) {
    throw failureOfApi(words, status, { kind, limit: limit && { resetsAt: limit.resets_at } });
  }

  if (reader.hasStarted) {
    throw brokenReply();
  }

  const cause = kind === 'unknown' && !status ? 'no connection to the API' : words;

  return {
    type: 'retry',
    attempt,
    reason: `claude reported: ${cause}`,
    delayMs: Math.ceil(line.retry_delay_ms),
  };
}
