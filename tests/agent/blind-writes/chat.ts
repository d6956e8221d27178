/** A chat in this process whose scripted model makes the calls that a test names, a turn at a time. */
import { resultsSent } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { scriptOf } from '../../tools/steps.ts';

export const linesOf = (count: number, word = 'line') =>
  Array.from({ length: count }, (_, index) => `${word} ${index + 1}\n`).join('');

export const heredoc = (path: string, text: string) => ({
  name: 'execute_command',
  args: { command: `cat > ${path} <<'EOF'\n${text}EOF` },
});

export const page = (filepath: string, offset: number, limit: number) => ({
  name: 'read_file',
  args: { filepath, offset, limit },
});

export async function startChat(files, env = {}) {
  const machine = createMachine(files);
  const replies = [];
  const server = await modelServer(() => replies.shift() ?? { text: 'A summary.' });
  const chat = await openChat(machine, server, { env, yolo: true });

  /** Resolves to the result of the last call. */
  async function turn(steps, prompt = 'go') {
    replies.push(...scriptOf(steps));
    await chat.send(prompt);

    return resultsSent(server).at(-1);
  }

  return { ...chat, machine, turn };
}
