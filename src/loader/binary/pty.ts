/** Stands in for `@lydell/node-pty`. Its native half runs on Bun, but its JavaScript reads no output there. */
import { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import { readDescriptor } from './runtime.ts';
import { unpack } from './unpack.ts';

/** As in the library: how long output is still read once the program has exited. */
const LAST_OUTPUT_MS = 200;
const SAME_USER = -1;

interface Options {
  cwd: string;
  env: Record<string, string>;
  cols: number;
  rows: number;
}

/** As much of the library's terminal as we use. */
interface Terminal {
  pid: number;
  fd: number;
  ptsName: string;
  onData(listener: (data: string) => void): void;
  onExit(listener: (ending: { exitCode: number; signal: number }) => void): void;
  kill(): void;
}

export function spawn(program: string, args: string[], { cwd, env, cols, rows }: Options): Terminal {
  const addon = unpack('pty.node');
  const helper = process.platform === 'darwin' ? unpack('spawn-helper') : '';
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const isUtf8 = true;
  const events = new EventEmitter();

  function onExit(exitCode: number, signal: number): void {
    function finish(): void {
      output.destroy();
      events.emit('exit', { exitCode, signal });
    }

    // The immediate lets the event loop read once more, in case it was held up for the whole wait.
    setTimeout(() => setImmediate(finish), LAST_OUTPUT_MS);
  }

  const { fork } = createRequire(addon)(addon);
  const child = fork(program, args, variables, cwd, cols, rows, SAME_USER, SAME_USER, isUtf8, helper, onExit);
  const output = readDescriptor(child.fd).setEncoding('utf8');

  // Reading fails once the other end has closed, and the exit is reported all the same.
  output.on('error', () => {});

  return {
    pid: child.pid,
    fd: child.fd,
    ptsName: child.pty,
    onData: (listener): void => void output.on('data', listener),
    onExit: (listener): void => void events.once('exit', listener),
    kill: (): void => void process.kill(child.pid, 'SIGHUP'),
  };
}
