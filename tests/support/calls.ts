/** Short ways to write a scripted model's calls, and to read what it was sent back. */
import type { ModelServer } from './model-server/index.ts';

export const shell = (command: string) => ({ name: 'execute_command', args: { command } });

export const read = (filepath: string) => ({ name: 'read_file', args: { filepath } });

export const write = (filepath: string, content: string) => ({
  name: 'write_file',
  args: { filepath, content },
});

export const patch = (filepath: string, oldText: string, newText: string) => ({
  name: 'patch_file',
  args: { filepath, edits: [{ oldText, newText }] },
});

/** The text of every tool result in the latest request. */
export function resultsSent(server: ModelServer) {
  return (server.requests.at(-1)?.messages ?? [])
    .filter(({ role }) => role === 'tool')
    .map(({ text }) => text);
}

export function serverFlags(server: ModelServer) {
  return ['--llm-url', server.url, '--llm-model', 'scripted'];
}

/** The lines of `banana run`. Throws unless every one is JSON. */
export function parseLines(stdout: string) {
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
