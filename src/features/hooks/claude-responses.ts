/** A result of ours in the shape that Claude Code gives its hooks for that tool. */

import type { ToolOutput } from '../../agent/tool.ts';
import type { ClaudeCall } from './claude-calls.ts';

export function claudeResponseOf({ name, input }: ClaudeCall, { text }: ToolOutput, isNew: boolean): unknown {
  const filePath = input.file_path;
  const content = [{ type: 'text', text }];

  switch (name) {
    case 'Bash':
      return { stdout: text.replace(/^Exit code 0\n?/, ''), stderr: '', interrupted: false, isImage: false };
    case 'Write':
      return { type: isNew ? 'create' : 'update', filePath, content: input.content, userModified: false };
    case 'Edit':
      return {
        filePath,
        oldString: input.old_string,
        newString: input.new_string,
        replaceAll: input.replace_all,
        userModified: false,
      };
    case 'Read':
      return { type: 'text', file: { filePath, content: text.replace(/^ *\d+\t/gm, '') } };
    case 'Agent':
      return { status: 'completed', prompt: input.prompt, content };
    case 'WebFetch':
      return { url: input.url, result: text };
    default:
      return name.startsWith('mcp__') ? content : { content: text };
  }
}
