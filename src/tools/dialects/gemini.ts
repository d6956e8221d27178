/** The tools of Gemini CLI. */
import editDescription from './edit.md';
import globDescription from './glob.md';
import grepDescription from './grep.md';
import { EVERY_MATCH, FILE_PATTERN, hasAnyOf, IGNORED, NEGATED, type Shape } from './shape.ts';

export const GEMINI_SHAPES: readonly Shape[] = [
  {
    name: 'read_file',
    tool: 'read_file',
    fits: hasAnyOf('file_path', 'absolute_path', 'start_line', 'end_line'),
    parameters: {
      file_path: 'filepath',
      start_line: 'offset',
      end_line: {
        to: 'limit',
        schema: { type: 'integer', description: 'Last line, inclusive' },
        read(last, { start_line: first }): number {
          const count = Number(last) - (Number(first) || 1) + 1;

          if (!Number.isInteger(count) || count < 1) {
            throw new Error('must be a whole number, not below start_line');
          }

          return count;
        },
        write: (limit, { offset }) => (limit ? Number(limit) + (Number(offset) || 1) - 1 : undefined),
      },
      encoding: 'encoding',
    },
    accepts: { absolute_path: 'filepath' },
    phrases: { 'with offset': 'with start_line' },
  },
  {
    name: 'replace',
    tool: 'patch_file',
    description: editDescription,
    parameters: {
      file_path: 'filepath',
      instruction: { schema: { type: 'string', description: 'What the change is for' } },
      old_string: 'edits.0.oldText',
      new_string: 'edits.0.newText',
      allow_multiple: EVERY_MATCH,
      encoding: 'encoding',
    },
    defaults: ({ edits }) => (edits ? {} : { 'edits.0.oldText': undefined }),
    phrases: {
      'set occurrence (from 1; 0 for all)': 'set allow_multiple',
      'Edit 1 of 1 failed': 'The edit failed',
    },
  },
  {
    name: 'write_file',
    tool: 'write_file',
    fits: hasAnyOf('file_path'),
    parameters: { file_path: 'filepath', content: 'content', encoding: 'encoding' },
  },
  {
    name: 'run_shell_command',
    tool: 'execute_command',
    parameters: {
      command: 'command',
      description: { schema: { type: 'string' } },
      dir_path: 'cwd',
      is_background: 'background',
      timeout_ms: 'timeout_ms',
      outside_sandbox: 'outside_sandbox',
    },
    accepts: { delay_ms: IGNORED },
    phrases: { 'background: true': 'is_background: true' },
  },
  {
    name: 'grep_search',
    tool: 'search_files',
    description: grepDescription,
    parameters: {
      pattern: 'pattern',
      dir_path: 'directory',
      include_pattern: 'glob',
      names_only: 'names_only',
      case_sensitive: { to: 'ignore_case', ...NEGATED },
      fixed_strings: 'literal',
      context: 'context',
      before: 'before',
      after: 'after',
      no_ignore: 'no_ignore',
      total_max_matches: 'limit',
      encoding: 'encoding',
    },
    accepts: { exclude_pattern: 'exclude', max_matches_per_file: 'limit_per_file' },
    defaults: () => ({ directory: '.', ignore_case: true }),
    phrases: {
      'as directory': 'as dir_path',
      'pattern, directory or glob': 'pattern, dir_path or include_pattern',
    },
  },
  {
    name: 'glob',
    tool: 'search_files',
    description: globDescription,
    parameters: { pattern: FILE_PATTERN, dir_path: 'directory' },
    accepts: { case_sensitive: IGNORED, respect_git_ignore: { to: 'no_ignore', ...NEGATED } },
    defaults: () => ({ directory: '.', pattern: '' }),
    phrases: { 'as directory': 'as dir_path', 'pattern, directory or glob': 'pattern or dir_path' },
  },
  {
    name: 'list_directory',
    tool: 'list_directory',
    fits: hasAnyOf('dir_path'),
    parameters: { dir_path: 'directoryPath' },
  },
];
