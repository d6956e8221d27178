/** Five short tools, for a model that loses its way among more. Each still takes all the arguments of ours. */
import type { Shape } from './shape.ts';

/** These have our own names, so no other model's call needs them. */
const onlyIfOffered = (): boolean => false;

const TEXT = { type: 'string' };
const EDIT = {
  type: 'object',
  properties: { oldText: TEXT, newText: TEXT },
  required: ['oldText', 'newText'],
};

function shortened(tool: string, description: string, parameters: Shape['parameters']): Shape {
  return { name: tool, tool, description, parameters, fits: onlyIfOffered };
}

export const SMALL_SHAPES: readonly Shape[] = [
  shortened('execute_command', 'Run a bash command in the workspace.', { command: 'command' }),
  shortened('patch_file', 'Change a file by replacing text. Copy each oldText exactly from the file.', {
    filepath: 'filepath',
    edits: { to: 'edits', schema: { type: 'array', items: EDIT } },
  }),
  shortened('read_file', 'Read a file.', { filepath: 'filepath' }),
  {
    ...shortened('search_files', 'Find the lines that match a regex, in all files.', { pattern: 'pattern' }),
    defaults: () => ({ directory: '.' }),
  },
  shortened('write_file', 'Create a file, or replace all of its content.', {
    filepath: 'filepath',
    content: 'content',
  }),
];

/** Tools that the user added, such as skills and MCP servers, stay on offer. */
export const TOO_MUCH_FOR_SMALL = [
  'ask_user',
  'browser',
  'delegate_task',
  'delete_memory',
  'execute_command_in_terminal',
  'fetch_url',
  'get_banana_docs',
  'list_directory',
  'list_memory',
  'save_memory',
  'send_to_terminal',
  'terminate_terminal_session',
  'update_tasks',
  'wait_for',
];
