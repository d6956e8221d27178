import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply, Script } from '../../support/model-server/index.ts';
import { startTerminal, type TerminalOptions } from '../../support/terminal.ts';

interface Options extends TerminalOptions {
  args?: string[];
  files?: Record<string, string>;
  config?: object;
  /** What shows that the chat is open. */
  ready?: string;
}

/** Matches once the turn is over, with `ending` as its last words. */
export const idleAfter = (ending: string) => new RegExp(`${ending}\\n\\n.*\\n.*MODE.*\\n› Describe a task`);

/** An approval or a confirmation shows its keys once it takes them. */
export const TAKES_KEYS = 'or a letter';

export const runs = (command: string): Reply => ({ calls: [{ name: 'execute_command', args: { command } }] });

/** Starts the chat against a scripted model, and waits for its status line. */
export async function openChat(
  script: Script,
  { args = [], files, config, ready = 'MODE', ...options }: Options = {},
) {
  const machine = createMachine(files);
  const server = await modelServer(script);
  const modelFlags = ['--llm-url', server.url, '--llm-model', 'scripted'];

  if (config) {
    machine.configure(config);
  }

  const terminal = startTerminal(machine, [...modelFlags, ...args], options);

  await terminal.waitFor(ready);

  return { machine, server, terminal, modelFlags };
}
