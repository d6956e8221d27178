/** The tools of Claude Code. */
import editDescription from './edit.md';
import globDescription from './glob.md';
import grepDescription from './grep.md';
import {
  type Arguments,
  EVERY_MATCH,
  eachItem,
  FILE_PATTERN,
  IGNORED,
  readFlag,
  type Shape,
  toOurs,
} from './shape.ts';

const OUTPUT_MODES = ['files_with_matches', 'content', 'count'];

const EDIT: Shape = {
  name: 'Edit',
  tool: 'patch_file',
  description: editDescription,
  parameters: {
    file_path: 'filepath',
    old_string: 'edits.0.oldText',
    new_string: 'edits.0.newText',
    replace_all: EVERY_MATCH,
    encoding: 'encoding',
  },
  defaults: ({ edits }) => (edits ? {} : { 'edits.0.oldText': undefined }),
  phrases: {
    'set occurrence (from 1; 0 for all)': 'set replace_all',
    'Edit 1 of 1 failed': 'The edit failed',
  },
};

function pageRange(pages: unknown): Arguments | undefined {
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(String(pages).replaceAll(' ', '')) ?? [];
  const limit = Number(last) - Number(first) + 1;

  return limit > 0 ? { offset: Number(first), limit } : undefined;
}

function wantsLines(given: Arguments): boolean {
  return ['-A', '-B', '-C', 'context', '-o'].some((name) => given[name]);
}

export const CLAUDE_SHAPES: readonly Shape[] = [
  {
    name: 'Read',
    tool: 'read_file',
    parameters: { file_path: 'filepath', offset: 'offset', limit: 'limit', encoding: 'encoding' },
    accepts: {
      pages: {
        read(pages): void {
          if (!pageRange(pages)) {
            throw new Error('must be one page or range, such as "3" or "1-5"');
          }
        },
      },
    },
    defaults: ({ pages }) => pageRange(pages) ?? {},
  },
  EDIT,
  {
    name: 'Write',
    tool: 'write_file',
    parameters: { file_path: 'filepath', content: 'content', encoding: 'encoding' },
  },
  {
    name: 'Bash',
    tool: 'execute_command',
    parameters: {
      command: 'command',
      description: { schema: { type: 'string' } },
      timeout: 'timeout_ms',
      run_in_background: 'background',
      outside_sandbox: 'outside_sandbox',
    },
    accepts: { dangerouslyDisableSandbox: 'outside_sandbox' },
    phrases: { 'background: true': 'run_in_background: true' },
  },
  {
    name: 'Grep',
    tool: 'search_files',
    description: grepDescription,
    parameters: {
      pattern: 'pattern',
      path: 'directory',
      glob: 'glob',
      type: 'type',
      output_mode: {
        to: 'counts',
        schema: { type: 'string', enum: OUTPUT_MODES, description: 'Default: files_with_matches' },
        read(mode): true | undefined {
          if (!OUTPUT_MODES.includes(String(mode))) {
            throw new Error(`must be one of ${OUTPUT_MODES.join(', ')}`);
          }

          return mode === 'count' || undefined;
        },
        write: (counts, args) => (counts ? 'count' : args.names_only ? 'files_with_matches' : 'content'),
      },
      '-i': 'ignore_case',
      '-A': 'after',
      '-B': 'before',
      '-C': 'context',
      head_limit: 'limit',
      offset: 'offset',
      multiline: 'multiline',
      encoding: 'encoding',
    },
    accepts: { '-n': IGNORED, '-o': 'only_matching' },
    defaults: (given) => ({
      directory: '.',
      ignore_case: false,
      names_only: given.output_mode ? given.output_mode === 'files_with_matches' : !wantsLines(given),
    }),
    phrases: { 'as directory': 'as path', 'pattern, directory or glob': 'pattern, path or glob' },
  },
  {
    name: 'Glob',
    tool: 'search_files',
    description: globDescription,
    parameters: { pattern: FILE_PATTERN, path: 'directory' },
    defaults: () => ({ directory: '.', pattern: '' }),
    phrases: { 'as directory': 'as path', 'pattern, directory or glob': 'pattern or path' },
  },
];

/** Those of earlier versions, and those that we offer under our own names. */
export const OTHER_CLAUDE_SHAPES: readonly Shape[] = [
  {
    ...EDIT,
    name: 'MultiEdit',
    parameters: {
      file_path: 'filepath',
      edits: {
        to: 'edits',
        read: eachItem(({ replace_all, ...edit }) => ({
          ...toOurs(
            { ...EDIT, parameters: { old_string: 'oldText', new_string: 'newText' }, defaults: undefined },
            edit,
          ).args,
          ...(readFlag(replace_all ?? false) && { occurrence: 0 }),
        })),
      },
    },
  },
  { name: 'LS', tool: 'list_directory', parameters: { path: 'directoryPath' } },
];
