/** What the scripted model does in a turn, and what each piece of it may leave on disk. */
import type { ScriptedCall } from '../tests/support/model-server/script.ts';
import type { Random } from './random.ts';
import { type Item, someText, type Tree } from './tree.ts';

/** No two jobs of a turn touch the same path, so each can be judged whatever became of the others. */
export interface Job {
  /** One reply each. The last one makes the change. */
  steps: ScriptedCall[][];
  /** What its paths hold once it is done. Until then they may also be as they were. */
  leaves: Tree;
  /** Paths that a shell passes through several states. Undo answers for them; atomic writing does not. */
  unsteady?: string[];
  /** For a job that makes two changes: what its paths hold if only one of them is made. */
  partly?: Tree[];
  /** A file of its own, to whose end others may add lines meanwhile. */
  shares?: string;
}

interface Context {
  random: Random;
  tree: Tree;
  /** A text file that no other job has. */
  name: string;
  item: Item;
}

/** Stands for the id of the terminal that was started last. */
export const LAST_TERMINAL = '<last terminal>';

/** The soak sets its own umask, which the program inherits. */
export const UMASK = 0o022;

const FOLDER: Item = { kind: 'folder', mode: 0o755, content: '' };
const LIST = { name: 'list_directory', args: { directoryPath: '.' } };
const MAX_JOBS = 4;

const BACKGROUND_COMMANDS = [
  'sleep 600 &',
  'setsid sleep 600 >/dev/null 2>&1 &',
  "(trap '' TERM HUP; sleep 600) &",
  "sh -c 'sleep 600 & sleep 600' & sleep 0.1",
];

export function file(content: string, mode = 0o644): Item {
  return { kind: 'file', mode, content };
}

function shell(command: string, leaves: Tree, unsteady?: string[]): Job {
  return { steps: [[{ name: 'execute_command', args: { command } }]], leaves, unsteady };
}

export function inEndingsOf({ content }: Item, text: string): string {
  return content.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
}

function patch({ random, name, item }: Context): Job {
  const oldText = 'line 1 of';
  const newText = `${someText(random)}and`;

  return {
    steps: [[{ name: 'patch_file', args: { filepath: name, edits: [{ oldText, newText }] } }]],
    leaves: { [name]: file(item.content.replace(oldText, inEndingsOf(item, newText)), item.mode) },
    shares: name,
  };
}

const JOBS: ((context: Context) => Job)[] = [
  function overwrite({ random, name, item }) {
    const content = someText(random);
    const read = { name: 'read_file', args: { filepath: name } };

    return {
      steps: [[read, LIST], [{ name: 'write_file', args: { filepath: name, content } }]],
      leaves: { [name]: file(inEndingsOf(item, content), item.mode) },
    };
  },
  function create({ random }) {
    const content = someText(random);
    const filepath = 'new/nested/made.txt';

    return {
      steps: [[{ name: 'write_file', args: { filepath, content } }]],
      leaves: { new: FOLDER, 'new/nested': FOLDER, [filepath]: file(content) },
    };
  },
  patch,
  function patchThenCommand(context) {
    const { name, item } = context;
    const first = patch(context);
    const shouted = (old: Item): Tree => ({
      [name]: { ...old, content: old.content.replace('line', 'LINE') },
    });
    const second = shell(`printf LINE 1<> '${name}'`, shouted(first.leaves[name] as Item));

    return {
      ...second,
      steps: [...first.steps, ...second.steps],
      partly: [first.leaves, shouted(item)],
      shares: name,
    };
  },
  function rename({ name, item }) {
    return shell(`mv '${name}' moved.txt`, { [name]: undefined, 'moved.txt': item });
  },
  function remove({ name }) {
    return shell(`sleep 0.05; rm -f '${name}' assets/logo.bin`, {
      [name]: undefined,
      'assets/logo.bin': undefined,
    });
  },
  function removeFolder({ tree }) {
    const names = Object.keys(tree).filter((name) => /^old(\/|$)/.test(name));

    return shell('rm -r old', Object.fromEntries(names.map((name) => [name, undefined])));
  },
  function changeMode({ name, item }) {
    return { ...shell(`chmod 700 '${name}'`, { [name]: { ...item, mode: 0o700 } }), shares: name };
  },
  function replaceLinkWithFolder() {
    const command = 'rm latest && mkdir latest && echo built > latest/out';

    return shell(command, { latest: FOLDER, 'latest/out': file('built\n') }, ['latest', 'latest/out']);
  },
  function leaveChildren({ random }) {
    return shell(random.pick(BACKGROUND_COMMANDS), {});
  },
  function useTerminal({ random }) {
    const sessionId = LAST_TERMINAL;
    const steps = [
      [
        {
          name: 'execute_command_in_terminal',
          args: { command: 'nohup sleep 600 >/dev/null & echo up; cat' },
        },
      ],
      [{ name: 'send_to_terminal', args: { sessionId, input: 'hello\n' } }],
      [{ name: 'terminate_terminal_session', args: { sessionId } }],
    ];

    return { steps: steps.slice(0, 1 + random.below(steps.length)), leaves: {} };
  },
];

export function planWork(random: Random, tree: Tree): Job[] {
  const names = random.shuffled(
    Object.keys(tree)
      .filter((name) => name.endsWith('.txt'))
      .sort(),
  );

  return random
    .shuffled(JOBS)
    .slice(0, 1 + random.below(MAX_JOBS))
    .map((plan, index) => {
      const name = names[index] as string;

      return plan({ random, tree, name, item: tree[name] as Item });
    });
}
