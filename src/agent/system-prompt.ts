/** What the model is told besides the conversation. The start of a request stays fixed; changes are appended. */

import * as z from 'zod/mini';
import { isMacOS } from '../platform/macos.ts';
import { repositoryTopOf } from '../platform/paths.ts';
import type { WindowsShell } from '../platform/windows/shell.ts';
import type { Mode } from '../protocol/chat.ts';
import type { ToolSpec } from '../protocol/messages.ts';
import type { Chat } from './log/chat.ts';
import agentMode from './prompts/mode-agent.md';
import askMode from './prompts/mode-ask.md';
import planMode from './prompts/mode-plan.md';
import securityMode from './prompts/mode-security.md';
import skillCreatorMode from './prompts/mode-skill-creator.md';
import systemPrompt from './prompts/system.md';
import smallPrompt from './prompts/system-small.md';
import type { Tool } from './tool.ts';

const MODE_PROMPTS: Record<Mode, string> = {
  agent: agentMode,
  code: agentMode,
  plan: planMode,
  ask: askMode,
  security: securityMode,
  'skill-creator': skillCreatorMode,
};

const NOT_BASH = 'Where a tool says bash, write for this shell.';

const SHELLS: Record<WindowsShell['kind'], string> = {
  bash: 'Git Bash. Write paths as C:/dir/file, and use /dev/null, never nul.',
  pwsh: `PowerShell 7. ${NOT_BASH}`,
  powershell: `Windows PowerShell 5.1, which has no && or ||. ${NOT_BASH}`,
  cmd: `cmd.exe, which takes one line a command. ${NOT_BASH}`,
};

const MACOS = "darwin, with BSD tools (sed -i '', no timeout or grep -P). bash may be 3.2.";

export interface Situation {
  workspace: string;
  mode: Mode;
  /** Whether a person can answer before the turn ends. */
  interactive: boolean;
  isSmallModel?: boolean;
  /** What runs commands on Windows. */
  shell?: WindowsShell['kind'];
  /** Longer texts by heading, such as the project's instructions. */
  sections: Readonly<Record<string, string>>;
}

export function localDate(now: Date): string {
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

function factsOf({ workspace, mode, interactive, shell }: Situation): Record<string, string> {
  return {
    Workspace: `${workspace} (${repositoryTopOf(workspace) ? 'in a' : 'not a'} git repository)`,
    Platform: isMacOS() ? MACOS : process.platform,
    ...(shell && { Shell: SHELLS[shell] }),
    Date: localDate(new Date()),
    User: interactive
      ? 'present, and can answer when you end your turn.'
      : 'not present; this is a scripted run. Nobody will answer a question, so choose sensibly, finish, and state what you assumed.',
    Mode: MODE_PROMPTS[mode].trim(),
  };
}

export function isToldOfMode(chat: Chat, mode: Mode): boolean {
  return chat.situation.Mode === MODE_PROMPTS[mode].trim();
}

function listFacts(facts: [string, string][]): string {
  return facts.map(([name, value]) => `${name}: ${value}`).join('\n');
}

function listSections(sections: [string, string][]): string[] {
  return sections.map(([heading, text]) => `# ${heading}\n${text || 'This no longer applies.'}`);
}

/** For a section whose text came after the turn had started. */
export function tellSection(chat: Chat, heading: string, text: string): void {
  if ((chat.situation[heading] ?? '') !== text) {
    chat.addNote(listSections([[heading, text]]).join());
    chat.append({ type: 'situation', facts: { ...chat.situation, [heading]: text } });
  }
}

export function specOf({ name, description, schema, parameters: given }: Tool): ToolSpec {
  const { $schema, ...parameters } =
    given ??
    z.toJSONSchema(schema, {
      io: 'input',
      override({ jsonSchema }): void {
        // The bounds of a safe integer tell a model nothing.
        for (const bound of ['minimum', 'maximum'] as const) {
          if (Math.abs(jsonSchema[bound] ?? 0) === Number.MAX_SAFE_INTEGER) {
            delete jsonSchema[bound];
          }
        }
      },
    });

  return { name, description: description.trim(), parameters };
}

/** Brings the chat up to date before a turn. A resumed chat keeps its prefix byte for byte. */
export function updatePrompt(chat: Chat, situation: Situation, tools: readonly ToolSpec[]): void {
  const { sections } = situation;
  const facts = factsOf(situation);
  const all = { ...facts, ...sections };
  const isNew = ([name, value]: [string, string]): boolean => (chat.situation[name] ?? '') !== value;
  const gone = Object.keys(chat.situation).flatMap((name): [string, string][] =>
    name in all ? [] : [[name, '']],
  );
  const newFacts = Object.entries(facts).filter(isNew);
  const newSections = [...Object.entries(sections), ...gone].filter(isNew);
  const changes = [...(newFacts.length > 0 ? [listFacts(newFacts)] : []), ...listSections(newSections)];
  const sorted = tools.toSorted((first, second) => (first.name < second.name ? -1 : 1));
  const namesOf = (list: readonly { name: string }[]): string => list.map(({ name }) => name).join();
  const isFirst = !chat.prefix && !chat.prefixChange;
  const [opening, otherOpening] = situation.isSmallModel
    ? [smallPrompt, systemPrompt]
    : [systemPrompt, smallPrompt];

  if (!chat.prefix) {
    const system = [
      opening.trim(),
      `# Environment\n${listFacts(Object.entries(facts))}`,
      ...listSections(Object.entries(sections).filter(([, text]) => text)),
    ].join('\n\n');

    chat.append({
      type: 'prefix',
      reason: isFirst ? 'start' : 'compaction',
      system,
      tools: sorted,
    });
  } else if (namesOf(chat.prefix.tools) !== namesOf(sorted)) {
    // A move to or from a small model always changes the tools too.
    const system = chat.prefix.system.replace(otherOpening.trim(), () => opening.trim());

    chat.append({ type: 'prefix', reason: 'tools', system, tools: sorted });
  }

  // Also after a fresh prefix, which an older note that outlived the compaction would contradict.
  if (changes.length > 0 && !isFirst) {
    chat.addNote(`The environment has changed.\n${changes.join('\n\n')}`);
  }

  if (changes.length > 0) {
    chat.append({ type: 'situation', facts: all });
  }
}
