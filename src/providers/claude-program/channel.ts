import { mkdirSync } from 'node:fs';
import { describeExit, type PipedChild, setKeepsAlive, startProgram } from '../../platform/programs.ts';
import { lineSplitter } from '../../platform/stdio-lines.ts';
import { Watchdog } from '../../platform/watchdog.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { ImagePart, TextPart } from '../../protocol/messages.ts';
import { toJson } from '../body.ts';
import { BRIDGE_NAME, type Bridge } from './bridge.ts';
import { failureOfEnding, quote, requireSafeVersion, UPDATE } from './failures.ts';
import type { Launch } from './launch.ts';
import { type ControlRequest, type Line, parseLine, type SessionUsage } from './lines.ts';

const USAGE_TIMEOUT_MS = 5000;
const SET_UP_ID = 'set-up';
const KEPT_ERROR_CHARACTERS = 2000;

/** How long `claude` has to end, in case it is saving its login. It never leaves while it waits for the API. */
const GRACE_SECONDS = 2;

/** `own_result` stands for a line in which the program gave the model a tool result that was not ours. */
export type Incoming = Line | { type: 'own_result' };

/**
 * One run of the program, which never outlives us, and its stream-json protocol. Control lines are answered as
 * they come, and the others wait to be read.
 */
export class Channel {
  readonly #child: PipedChild;
  readonly #watchdog: Watchdog | undefined;
  readonly #unread: Incoming[] = [];
  readonly #awaitedUsage = new Map<string, (usage?: SessionUsage) => void>();
  #wake: (() => void) | undefined;
  #ending: { reason: unknown } | undefined;

  constructor(
    private readonly launch: Launch,
    system: string,
    private readonly bridge: Bridge,
  ) {
    const { executable, args, env, directory } = launch;

    mkdirSync(directory, { recursive: true, mode: 0o700 });
    this.#child = startProgram(executable, args, { cwd: directory, env, detached: true });

    if (this.#child.pid !== undefined) {
      this.#watchdog = new Watchdog(env.PATH, '', GRACE_SECONDS);
      this.#watchdog.watch(this.#child.pid);
    }

    this.#listen(this.#child);

    // Sent here rather than as flags, which every user of the machine can read.
    this.#ask(SET_UP_ID, { subtype: 'initialize', systemPrompt: [system], sdkMcpServers: [BRIDGE_NAME] });
  }

  get isOpen(): boolean {
    return !this.#ending;
  }

  say(parts: readonly (TextPart | ImagePart)[]): void {
    const content = parts.map((part) =>
      part.type === 'text'
        ? part
        : { type: 'image', source: { type: 'base64', media_type: part.mimeType, data: part.base64 } },
    );

    // Without `client_composed`, it would run `/command` and read `@file` behind our permissions' back.
    this.#send({ type: 'user', message: { role: 'user', content }, client_composed: true });
  }

  /** Throws why the program ended, once all that it wrote has been read. */
  async next(): Promise<Incoming> {
    for (;;) {
      const line = this.#unread.shift();

      if (line) {
        return line;
      }

      if (this.#ending) {
        throw this.#ending.reason;
      }

      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  /** Undefined when the program does not say. */
  usageSoFar(): Promise<SessionUsage | undefined> {
    const id = crypto.randomUUID();

    return new Promise((resolve) => {
      const settle = (usage?: SessionUsage): void => {
        clearTimeout(timer);
        this.#awaitedUsage.delete(id);
        resolve(usage);
      };
      const timer = setTimeout(settle, this.isOpen ? USAGE_TIMEOUT_MS : 0);

      this.#awaitedUsage.set(id, settle);
      this.#ask(id, { subtype: 'get_usage', skip_behaviors: true });
    });
  }

  /** Whether the program keeps Node running. */
  setAwaited(isAwaited: boolean): void {
    setKeepsAlive(this.#child, isAwaited);
  }

  /** Ends the program. `next` then throws `reason`. */
  close(reason?: unknown): void {
    this.#unread.length = 0;
    this.#end(reason);
    this.#stop();
    this.setAwaited(false);
  }

  #listen(child: PipedChild): void {
    const onLine = (text: string): void => this.#receive(parseLine(text));
    let stderr = '';

    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-KEPT_ERROR_CHARACTERS);
    });
    child.stdout.on(
      'data',
      lineSplitter(onLine, () => {}, Number.POSITIVE_INFINITY),
    );
    child.on('error', (error) => this.#end(failureOfEnding({ error }, this.launch)));
    child.on('exit', () => this.#stop());
    child.on('close', (code, signal) => {
      this.#watchdog?.dismiss();
      this.#end(failureOfEnding({ status: describeExit(code, signal), stderr }, this.launch));
    });
  }

  #stop(): void {
    this.#child.stdin.destroy();
    this.#child.kill();
    this.#watchdog?.trigger();
  }

  #send(line: object): void {
    this.#child.stdin.write(`${toJson(line)}\n`);
  }

  #ask(id: string, request: object): void {
    this.#send({ type: 'control_request', request_id: id, request });
  }

  #end(reason: unknown): void {
    this.#ending ??= { reason };
    this.#wake?.();

    for (const settle of this.#awaitedUsage.values()) {
      settle();
    }
  }

  #receive(line: Line | undefined): void {
    if (!line || this.#ending) {
      return;
    }

    if (line.type === 'control_request') {
      this.#answer(line).catch((error) => this.close(error));
    } else if (line.type !== 'control_response') {
      this.#unread.push(this.#hasOwnResult(line) ? { type: 'own_result' } : line);
      this.#wake?.();
    } else if (line.response?.request_id === SET_UP_ID && line.response.error) {
      const words = quote(line.response.error, this.launch);

      this.close(new BananaError('config', `claude refused Banana's set-up: ${words}. ${UPDATE}`));
    } else {
      this.#awaitedUsage.get(line.response?.request_id)?.(line.response.response?.session);
    }
  }

  /** Judged on arrival: by the time that the line is read, our result may have gone out too late. */
  #hasOwnResult(line: Line): boolean {
    const content = line.type === 'user' ? line.message?.content : undefined;

    return (
      Array.isArray(content) && content.some(({ tool_use_id: id }) => id && !this.bridge.hasDelivered(id))
    );
  }

  async #answer({ request_id, request }: ControlRequest): Promise<void> {
    requireSafeVersion(request.message?.params?.clientInfo?.version);

    const outcome =
      request.subtype === 'mcp_message' && request.message
        ? { subtype: 'success', response: { mcp_response: await this.bridge.answer(request.message) } }
        : { subtype: 'error', error: `${request.subtype} is not supported` };

    this.#send({ type: 'control_response', response: { request_id, ...outcome } });
  }
}
