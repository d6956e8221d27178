/**
 * Plugins share our process, and expect to own its terminal. Code that runs in here, and whatever it starts, is
 * known by its async context, so its output, its prompts and its stray errors can be turned aside.
 * This keeps accidents from the chat. It is no sandbox.
 */
import { AsyncLocalStorage, AsyncResource, createHook } from 'node:async_hooks';
import { Readable } from 'node:stream';
import { BananaError } from '../../protocol/errors.ts';
import { Dialogue, type PluginConsole } from './dialogue.ts';

const KEEP_ALIVE_MS = 60 * 60_000;
const CRASH_EVENTS = new Set<string | symbol>(['uncaughtException', 'unhandledRejection']);
const LISTENING_METHODS = ['on', 'once', 'addListener', 'prependListener', 'prependOnceListener'] as const;

export interface PluginCall extends PluginConsole {
  /** Ends the wait, since the plugin's own work cannot be stopped. */
  signal: AbortSignal;
  timeLimitMs?: number;
  /** For an error that nobody awaits, which may come long after the call. */
  onStrayError(error: unknown): void;
  /** Takes the last of the output, in place of `show`. */
  onLastOutput?(text: string): void;
}

interface PluginScope {
  dialogue: Dialogue;
  call: PluginCall;
}

interface Handle {
  unref?(): unknown;
}

export class PluginIsolation {
  private readonly scopes = new AsyncLocalStorage<PluginScope | undefined>();
  private readonly input = new Readable({ read(): void {} });
  private readonly handles = new Set<WeakRef<Handle>>();
  private readonly collected = new FinalizationRegistry<WeakRef<Handle>>((held) => this.handles.delete(held));

  /** Nothing is put back afterwards, because a plugin's code can run until the process ends. */
  constructor() {
    this.divertOutput(process.stdout);
    this.divertOutput(process.stderr);
    this.divertInput();
    this.divertCrashes();
    this.bindListeners();
    this.trackHandles();
  }

  /** Rejects with the plugin's error, or with a `BananaError` when the wait is given up. */
  async run<Result>(call: PluginCall, work: () => Result): Promise<Awaited<Result>> {
    const { signal, timeLimitMs, show, onLastOutput = show } = call;
    let giveUp = (_why: string): void => {};
    const abandoned = new Promise<never>((_resolve, reject) => {
      giveUp = (why): void => reject(new BananaError('stopped', why));
    });
    const interrupt = (): void => giveUp('It was interrupted.');
    const inside = <Value>(code: () => Value): Value => this.scopes.run({ dialogue, call }, code);
    const dialogue: Dialogue = new Dialogue(call, {
      input: this.input,
      inside,
      onDismissed: (): void => giveUp('Its question was not answered.'),
    });

    signal.throwIfAborted();
    signal.addEventListener('abort', interrupt);

    // Even with no limit there is a timer, or Node would exit under a promise that never settles.
    const timer = timeLimitMs
      ? setTimeout(giveUp, timeLimitMs, `It did not finish within ${timeLimitMs / 1000} s.`)
      : setInterval(() => {}, KEEP_ALIVE_MS);

    try {
      return await Promise.race([abandoned, inside(async () => work())]);
    } catch (error) {
      dialogue.hangUp();

      throw error;
    } finally {
      const rest = dialogue.finish();

      clearTimeout(timer);
      signal.removeEventListener('abort', interrupt);

      if (rest) {
        onLastOutput(rest);
      }
    }
  }

  /** For our own code, when a plugin calls it. */
  outside<Result>(work: () => Result): Result {
    return this.scopes.run(undefined, work);
  }

  /** Lets the process exit in spite of the timers, servers and watchers that plugins have left open. */
  release(): void {
    for (const handle of this.handles) {
      handle.deref()?.unref?.();
    }
  }

  private divertOutput(stream: NodeJS.WriteStream): void {
    const write = stream.write;

    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      const scope = this.scopes.getStore();
      const done = rest.at(-1);

      if (!scope) {
        return Reflect.apply(write, stream, [chunk, ...rest]);
      }

      this.outside(() => scope.dialogue.print(Buffer.from(chunk).toString()));

      if (typeof done === 'function') {
        process.nextTick(done);
      }

      return true;
    };
  }

  private divertInput(): void {
    // It has a getter in Node, and a value in the standalone binary.
    const { get, value } = Object.getOwnPropertyDescriptor(process, 'stdin') ?? {};

    Object.defineProperty(process, 'stdin', {
      configurable: true,
      get: (): unknown => (this.scopes.getStore() ? this.input : (get?.call(process) ?? value)),
    });
  }

  /** A listener could not do this: it would swallow our own crashes, and monitors would still close the screen. */
  private divertCrashes(): void {
    const emitter: NodeJS.EventEmitter = process;
    const emit = emitter.emit;

    emitter.emit = (event, ...values): boolean => {
      const scope = this.scopes.getStore();

      if (scope && CRASH_EVENTS.has(event)) {
        this.outside(() => scope.call.onStrayError(values[0]));

        return true;
      }

      return scope && event === 'uncaughtExceptionMonitor' ? false : emit.call(process, event, ...values);
    };
  }

  /** A listener runs in the context of whoever emits, so one for `exit` would print past us. */
  private bindListeners(): void {
    const emitter: NodeJS.EventEmitter = process;

    for (const name of LISTENING_METHODS) {
      const listen = emitter[name];

      emitter[name] = (event, listener): NodeJS.EventEmitter => {
        // Node removes a wrapper by its `listener`.
        const bound = this.scopes.getStore() && Object.assign(AsyncResource.bind(listener), { listener });

        // Node's `once` calls `on`, which must not bind it again. Bun's does not.
        return this.outside(() => listen.call(process, event, bound ?? listener));
      };
    }
  }

  private trackHandles(): void {
    createHook({
      init: (_id, type, _trigger, resource: Handle): void => {
        if (type !== 'PROMISE' && 'unref' in resource && this.scopes.getStore()) {
          const held = new WeakRef(resource);

          this.handles.add(held);
          this.collected.register(resource, held);
        }
      },
    }).enable();
  }
}
