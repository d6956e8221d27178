/** Our calls as Claude Code would have made them, and back, for the scripts that were written for it. */
import { resolve } from 'node:path';
import { CLAUDE_SHAPES, OTHER_CLAUDE_SHAPES } from './claude.ts';
import { type PlainCall, toOurs, toTheirs } from './shape.ts';

export type { PlainCall };

const SHAPES = [...CLAUDE_SHAPES, ...OTHER_CLAUDE_SHAPES];

/**
 * One call, but an `Edit` for each edit of a patch. Paths are made absolute from `root`. A tool that Claude
 * Code lacks keeps its name and arguments.
 */
export function toClaudeCalls({ name, args }: PlainCall, root: string): PlainCall[] {
  const tool = name === 'execute_command_in_terminal' ? 'execute_command' : name;
  const isListing = tool === 'search_files' && args.pattern === '';
  const shape = SHAPES.find((each) => (isListing ? each.name === 'Glob' : each.tool === tool));

  if (!shape) {
    return [{ name, args }];
  }

  const singles = Array.isArray(args.edits) ? args.edits.map((edit) => ({ ...args, edits: [edit] })) : [args];

  return singles.map((single) => {
    const input = toTheirs(shape, single);

    for (const key of ['file_path', 'path'].filter((each) => each in input)) {
      input[key] = resolve(root, String(input[key]));
    }

    if (shape.name === 'Edit') {
      input.replace_all ??= false;
    }

    return { name: shape.name, args: input };
  });
}

export function fromClaudeCall({ name, args }: PlainCall): PlainCall {
  const shape = SHAPES.find((each) => each.name === name);

  return shape ? { name: shape.tool, args: toOurs(shape, args).args } : { name, args };
}
