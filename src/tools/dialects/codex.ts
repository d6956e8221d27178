/** The tools of Codex. Only `apply_patch` is offered: the rest are taken from a model that reaches for them. */

import { isAbsolute } from 'node:path';
import { type Arguments, IGNORED, type Parameter, type PlainCall, type Shape } from './shape.ts';

export const APPLY_PATCH: Shape = {
  name: 'apply_patch',
  tool: 'apply_patch',
  parameters: { input: 'input' },
  accepts: { patchText: 'input', patch: 'input' },
  phrases: {
    oldText: 'The old text',
    'Call again with encoding': 'Below its header, add the line *** Encoding: and, without quotes,',
  },
};

function quoted(word: unknown): string {
  return /^[\w./=-]+$/.test(String(word)) ? String(word) : `'${String(word).replaceAll("'", "'\\''")}'`;
}

/** Earlier versions give a command as a list of words, mostly `bash -lc` and a line. */
function commandLine(command: unknown): unknown {
  if (!Array.isArray(command)) {
    return command;
  }

  const [program, flag, line] = command;

  return command.length === 3 && /^(ba)?sh$/.test(program) && /^-l?c$/.test(flag)
    ? line
    : command.map(quoted).join(' ');
}

const SHELL_OPTIONS: Record<string, Parameter> = {
  workdir: 'cwd',
  sandbox_permissions: { to: 'outside_sandbox', read: (value) => value === 'require_escalated' || undefined },
  ...{ login: IGNORED, prefix_rule: IGNORED, yield_time_ms: IGNORED, max_output_tokens: IGNORED },
  shell: {
    read(shell): void {
      if (!/(^|\/)(ba)?sh$/.test(String(shell))) {
        throw new Error('can only be bash; start another shell in the command');
      }
    },
  },
};

export const OTHER_CODEX_SHAPES: readonly Shape[] = [
  ...['execute_command_in_terminal', 'execute_command'].map(
    (tool): Shape => ({
      name: 'exec_command',
      tool,
      fits: ({ tty }) => (tty === true) === (tool !== 'execute_command'),
      parameters: { cmd: 'command', tty: IGNORED, ...SHELL_OPTIONS },
    }),
  ),
  ...['shell_command', 'shell'].map(
    (name): Shape => ({
      name,
      tool: 'execute_command',
      parameters: { command: { to: 'command', read: commandLine }, ...SHELL_OPTIONS },
    }),
  ),
  {
    name: 'write_stdin',
    tool: 'send_to_terminal',
    parameters: { session_id: { to: 'sessionId', read: String }, chars: 'input' },
    accepts: { yield_time_ms: IGNORED, max_output_tokens: IGNORED },
    defaults: () => ({ input: '' }),
  },
  { name: 'view_image', tool: 'read_file', parameters: { path: 'filepath' }, accepts: { detail: IGNORED } },
];

const WORD = String.raw`'([^']*)'|"([^"$\`\\]*)"|([^\s'"$\`\\;&|<>()*?]+)`;
const PATCH_COMMAND = new RegExp(String.raw`^\s*(?:cd +(?:${WORD}) *&&\s*)?apply_?patch\b *(.*)$`, 's');
const HEREDOC = /^<<-? *(['"]?)(\w+)\1 *\r?\n(.*)$/s;

/** `apply_patch <<'EOF'` as a command, perhaps after `cd`, is the tool. What follows the patch is left for it to refuse. */
export function patchInCommand({ command, cwd }: Arguments): PlainCall | undefined {
  const [, single, double, bare, rest = ''] = PATCH_COMMAND.exec(String(command)) ?? [];
  const [, , end, body] = HEREDOC.exec(rest) ?? [];
  const input =
    body?.replace(new RegExp(`\\n\\s*${end}\\s*$`), '') ??
    /^'(\*\*\* Begin Patch.*)'\s*$/s.exec(rest)?.[1]?.replaceAll("'\\''", "'");
  const folder = single ?? double ?? bare;
  const place =
    folder && cwd && !folder.startsWith('~') && !isAbsolute(folder) ? `${cwd}/${folder}` : (folder ?? cwd);

  return input === undefined ? undefined : { name: 'apply_patch', args: { input, cwd: place } };
}
