/** The dialects, and which model speaks which. */
import type { DialectName } from '../../config/tool-names.ts';
import { CLAUDE_SHAPES, OTHER_CLAUDE_SHAPES } from './claude.ts';
import { APPLY_PATCH, OTHER_CODEX_SHAPES } from './codex.ts';
import { GEMINI_SHAPES } from './gemini.ts';
import type { Shape } from './shape.ts';
import { SMALL_SHAPES, TOO_MUCH_FOR_SMALL } from './small.ts';

export interface DialectRow {
  /** The ids of its models, with whatever a route puts before them. */
  models?: RegExp;
  /** Each is offered in place of its tool. */
  shapes: readonly Shape[];
  /** Our tools that another does the work of, where that is on offer. */
  replaced?: Record<string, string>;
  /** Our tools that are not offered, though a call to one still runs. */
  unoffered?: readonly string[];
  /** Like a shape's, for the messages and descriptions of any tool. */
  phrases?: Record<string, string>;
}

function findingFilesWith(tool: string): Record<string, string> {
  return { 'search_files and a glob': tool, 'at any depth, use search_files': `at any depth, use ${tool}` };
}

export const DIALECTS: Record<DialectName, DialectRow> = {
  banana: { shapes: [] },
  claude: {
    models: /(^|[/.:])claude-|^(opus|sonnet|haiku)(plan|\[|$)/i,
    shapes: CLAUDE_SHAPES,
    phrases: findingFilesWith('Glob'),
  },
  gemini: {
    models: /(^|[/.:])gemini-/i,
    shapes: GEMINI_SHAPES,
    phrases: { ...findingFilesWith('glob'), 'read_file (offset': 'read_file (start_line' },
  },
  gpt: {
    models: /(^|[/.:])(gpt-([5-9]|[1-2]\d)|codex-)/i,
    shapes: [APPLY_PATCH],
    replaced: { patch_file: 'apply_patch', write_file: 'apply_patch' },
    phrases: { 'with patch_file': 'with Update File in apply_patch' },
  },
  small: {
    // Under 4 billion parameters. In a name such as 30b-a3b, the first size counts. SmolLM3 has only one.
    models: /(^|[-_/:])([0-3](\.\d+)?b|\d{3}m)(?![a-z\d])|smollm3/i,
    shapes: SMALL_SHAPES,
    unoffered: TOO_MUCH_FOR_SMALL,
    phrases: {
      'with list_directory, or with search_files and a glob': 'with ls or find in execute_command',
      'Use list_directory': 'Use search_files',
    },
  },
};

/** Any of them is taken from any model. */
export const ALL_SHAPES: readonly Shape[] = [
  ...Object.values(DIALECTS).flatMap(({ shapes }) => shapes),
  ...OTHER_CLAUDE_SHAPES,
  ...OTHER_CODEX_SHAPES,
];

export function dialectOf(model: string): DialectName {
  const names = Object.keys(DIALECTS) as DialectName[];

  return names.find((name) => DIALECTS[name].models?.test(model)) ?? 'banana';
}
