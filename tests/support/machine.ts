/** A throwaway home and project, and the built program running in them. */
import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const PROGRAM = fileURLToPath(new URL('../../dist/banana.js', import.meta.url));

/** The one switch: with this set, tests drive that standalone binary. `banya` must be a link beside it. */
export const BINARY = process.env.BANANA_TEST_BINARY;

/** The words that start a Node script, or the binary in place of one of the built program's. */
export function commandOf(program = PROGRAM): [string, ...string[]] {
  return BINARY && dirname(program) === dirname(PROGRAM)
    ? [program === PROGRAM ? BINARY : join(dirname(BINARY), basename(program, '.js'))]
    : [process.execPath, program];
}

/** The binary reads Node's options from a variable of its own, where a space takes a backslash, not quotes. */
function binaryOptions({ NODE_OPTIONS }: Record<string, string> = {}) {
  const unquote = (_: string, quoted: string) => quoted.replaceAll(' ', '\\ ');

  return BINARY && NODE_OPTIONS ? { BUN_OPTIONS: NODE_OPTIONS.replace(/"(.*?)"/g, unquote) } : {};
}

/** A directory that is removed when the test ends. Its name has a space, as users' folders do. */
export function temporaryDirectory() {
  const path = realpathSync.native(mkdtempSync(join(tmpdir(), 'banana test-')));

  // Unlike `rmSync` on Node 20, a retry also removes what another process has added meanwhile.
  onTestFinished(() => rm(path, { recursive: true, force: true, maxRetries: 5 }));

  return path;
}

export function writeFiles(root: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

/** What Windows has in place of `HOME`, and what finds its programs and its shell. */
function windowsVariables(home: string): Record<string, string> {
  const kept = ['SYSTEMROOT', 'PROGRAMFILES', 'PATHEXT', 'COMSPEC', 'TEMP', 'BANANA_SHELL'];

  return { ...Object.fromEntries(kept.map((name) => [name, process.env[name] ?? ''])), USERPROFILE: home };
}

interface StartOptions {
  env?: Record<string, string>;
  /** Written to stdin, which is then closed. `null` leaves it open and silent. */
  stdin?: string | null;
  /** A Node script to run, or an executable, in place of the built program. */
  program?: string;
  executable?: string;
}

/** The environment holds nothing of the real one but `PATH`, and set-up looks at no port that a test did not name. */
export function createMachine(files: Record<string, string | Uint8Array> = {}) {
  const base = temporaryDirectory();
  const home = join(base, 'home');
  const project = join(base, 'project');
  const configDirectory = join(home, '.config', 'banana-code');
  const env = {
    PATH: process.env.PATH ?? '',
    HOME: home,
    ...(process.platform === 'win32' && windowsVariables(home)),
    LANG: 'C.UTF-8',
    SHELL: '/bin/bash',
    BANANA_FIND_SERVERS: 'off',
    BANANA_FIND_LANGUAGE_SERVERS: 'off',
  };

  mkdirSync(home);
  mkdirSync(project);
  writeFiles(project, files);

  function start(args: string[], options: StartOptions = {}) {
    const [file, ...words] = options.executable ? [options.executable] : commandOf(options.program);
    const child = spawn(file, [...words, ...args], {
      cwd: project,
      env: { ...env, ...options.env, ...binaryOptions(options.env) },
    });
    const output = { stdout: '', stderr: '' };

    child.stdout.setEncoding('utf8').on('data', (text) => {
      output.stdout += text;
    });
    child.stderr.setEncoding('utf8').on('data', (text) => {
      output.stderr += text;
    });
    child.stdin.on('error', () => {});

    if (options.stdin !== null) {
      child.stdin.end(options.stdin);
    }

    onTestFinished(() => void child.kill('SIGKILL'));

    const finished = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
      child.on('close', (code) => resolve({ code, ...output }));
    });

    return { child, output, finished };
  }

  return {
    home,
    project,
    configDirectory,
    env,
    start,
    run: (args: string[], options?: StartOptions) => start(args, options).finished,
    read: (name: string) => readFileSync(join(project, name), 'utf8'),
    write: (more: Record<string, string | Uint8Array>) => writeFiles(project, more),
    configure: (config: object) => writeFiles(configDirectory, { 'config.json': JSON.stringify(config) }),
  };
}
