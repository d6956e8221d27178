/** A workspace with a store, and turns in it without a model. */
import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { claimChat } from '../../../src/agent/log/chat-claim.ts';
import { Recording } from '../../../src/workspace/checkpoints/recording.ts';
import { previewRestore, readHistory, restore } from '../../../src/workspace/checkpoints/restoring.ts';
import { Store, type StoreOptions } from '../../../src/workspace/checkpoints/store.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';

/** Every path beneath `root`, with its mode and its bytes. */
export function treeOf(root: string, below = ''): Record<string, string> {
  const at = (name: string) => Buffer.concat([Buffer.from(root), Buffer.from(name, 'latin1')]);
  const tree: Record<string, string> = {};

  for (const child of readdirSync(at(below), 'latin1')) {
    const name = `${below}/${child}`;
    const status = lstatSync(at(name));
    const mode = status.mode.toString(8);

    if (status.isDirectory()) {
      Object.assign(tree, { [name]: mode }, treeOf(root, name));
    } else {
      const read = status.isSymbolicLink() ? readlinkSync : readFileSync;

      tree[name] = `${mode} ${read(at(name), 'latin1')}`;
    }
  }

  return tree;
}

/** All that a store holds: its own files, and its objects as git reads them. */
export function storedText(directory: string) {
  const objects = execFileSync('git', ['cat-file', '--batch', '--batch-all-objects'], {
    env: { PATH: process.env.PATH, HOME: directory, GIT_DIR: join(directory, 'git') },
    maxBuffer: Number.POSITIVE_INFINITY,
  });

  return objects.toString() + Object.values(treeOf(directory)).join('');
}

/** A string is a command, a function stands for one, and an object is what a file tool writes. */
type Step = string | (() => unknown) | Record<string, string>;

export const COMMIT = 'git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a';

export function bash(machine: ReturnType<typeof createMachine>, script: string) {
  return execFileSync('bash', ['-ec', script], {
    cwd: machine.project,
    env: machine.env,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

export function createProject(
  files: Record<string, string | Uint8Array> = {},
  options: Partial<StoreOptions> = {},
  machine = createMachine(files),
) {
  const store = new Store({
    root: machine.project,
    directory: join(machine.home, 'checkpoints'),
    env: machine.env,
    ownDirectories: [],
    claim: claimChat,
    ...options,
  });
  const start = () => Recording.start(store, { chatId: 'chat', title: 'a turn' });
  const sh = (script: string) => bash(machine, script);

  async function call(recording: Recording, step: Step) {
    if (typeof step === 'object') {
      const begun = await recording.beforeWrite(Object.keys(step).map((name) => join(store.root, name)));

      writeFiles(store.root, step);

      return recording.afterCall(begun);
    }

    const begun = await recording.beforeCommand();

    await (typeof step === 'string' ? sh(step) : step());

    return recording.afterCall(begun);
  }

  async function turn(...steps: Step[]) {
    const recording = await start();

    for (const step of steps) {
      await call(recording, step);
    }

    return recording.finish().finally(() => recording.makeRoom());
  }

  async function previewLatest(overwrite = false) {
    return previewRestore(store, (await readHistory(store)).turns.slice(-1), { overwrite });
  }

  /** Undoes the latest turn, or redoes it if it is undone. */
  async function toggle(overwrite = false) {
    const preview = await previewLatest(overwrite);

    return { ...preview, failures: await restore(store, preview) };
  }

  const tree = () => treeOf(machine.project);

  return { ...machine, store, start, sh, call, turn, previewLatest, undo: toggle, redo: toggle, tree };
}
