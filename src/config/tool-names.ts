/** The names by which rules, hooks and roles may call a tool. */

export const COMMAND_TOOL = 'execute_command';
export const URL_TOOL = 'fetch_url';
export const READING_TOOLS = ['read_file', 'search_files', 'list_directory'];
export const WRITING_TOOLS = ['write_file', 'patch_file'];

export const DIALECT_NAMES = ['banana', 'claude', 'gemini', 'gpt', 'small'] as const;

export type DialectName = (typeof DIALECT_NAMES)[number];

/** Every tool of ours, whether or not it is switched on. */
export const OWN_TOOLS: readonly string[] = [
  ...[COMMAND_TOOL, 'execute_command_in_terminal', 'send_to_terminal', 'terminate_terminal_session'],
  ...[
    ...READING_TOOLS,
    ...WRITING_TOOLS,
    'search_history',
    'wait_for',
    'ask_user',
    'update_tasks',
    'delegate_task',
  ],
  ...[URL_TOOL, 'browser', 'duck_duck_go', 'duck_duck_go_scrape', 'generate_image', 'get_banana_docs'],
  ...['activate_skill', 'save_memory', 'list_memory', 'delete_memory', 'search_mcp_tools', 'call_mcp_tool'],
];

/** Our older names, and those of other agents. The closest of our tools comes first. */
export const ALIASES: ReadonlyMap<string, readonly string[]> = new Map([
  ['run_command', [COMMAND_TOOL]],
  ['update_file', WRITING_TOOLS],
  ['apply_patch', WRITING_TOOLS],
  ['Bash', [COMMAND_TOOL]],
  ['Shell', [COMMAND_TOOL]],
  ['run_shell_command', [COMMAND_TOOL]],
  ['Read', ['read_file']],
  ['Write', ['write_file']],
  ['Edit', ['patch_file', 'write_file']],
  ['MultiEdit', ['patch_file']],
  ['Grep', ['search_files']],
  ['Glob', ['search_files']],
  ['LS', ['list_directory']],
  ['WebFetch', [URL_TOOL]],
  ['WebSearch', ['duck_duck_go', 'duck_duck_go_scrape']],
  ['Task', ['delegate_task']],
  ['TodoWrite', ['update_tasks']],
]);

/** The tools of ours that `name` is another name for, in any letter case. */
export function toolsCalled(name: string): readonly string[] {
  return [...ALIASES].find(([alias]) => alias.toLowerCase() === name.toLowerCase())?.[1] ?? [];
}

export function aliasesOf(tool: string): string[] {
  return [...ALIASES].flatMap(([alias, tools]) => (tools.includes(tool) ? alias : []));
}
