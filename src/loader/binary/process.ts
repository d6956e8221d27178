/** Bun goes round `process.emit` and `process.stdout`, which is where a plugin's errors and output are caught. */
import { writeSync } from 'node:fs';

const CRASH_EVENTS = new Set<unknown>([
  'uncaughtException',
  'uncaughtExceptionMonitor',
  'unhandledRejection',
]);
const EMITTER_METHODS = ['on', 'once', 'off', 'addListener', 'removeListener', 'emit'] as const;

/** Listeners of these events are kept under other names, so that Bun calls none but the two here. */
export function emitCrashes(): void {
  const emitter: NodeJS.EventEmitter = process;

  function crash(error: unknown): void {
    emitter.emit('uncaughtExceptionMonitor', error);

    if (!emitter.emit('uncaughtException', error)) {
      writeSync(process.stderr.fd, `${error instanceof Error ? error.stack : error}\n`);
      process.exit(1);
    }
  }

  process.on('uncaughtException', crash);
  process.on('unhandledRejection', (reason, promise) => {
    if (!emitter.emit('unhandledRejection', reason, promise)) {
      crash(reason);
    }
  });

  for (const name of EMITTER_METHODS) {
    const method = emitter[name];

    Object.assign(emitter, {
      [name]: (event: unknown, ...rest: unknown[]): unknown =>
        Reflect.apply(method, emitter, [CRASH_EVENTS.has(event) ? `emitted:${event}` : event, ...rest]),
    });
  }
}

/** The console is made at its first use, which few runs come to. */
export function printThroughStreams(): void {
  const original = console;
  let current: Console | undefined;

  Object.defineProperty(globalThis, 'console', {
    configurable: true,
    get: (): Console => {
      current ??= Object.assign(new original.Console(process.stdout, process.stderr), {
        Console: original.Console,
      });

      return current;
    },
    set: (replacement: Console): void => {
      current = replacement;
    },
  });
}
