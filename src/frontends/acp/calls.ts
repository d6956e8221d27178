/** Tool calls as an editor shows them. */
import { resolve } from 'node:path';
import type { ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { parsePatch, type StructuredPatchHunk } from 'diff';
import type { CallDisplay, ToolMessage } from '../../protocol/messages.ts';
import { revealLine } from '../plain-text.ts';
import { fenced, textBlock } from './markdown.ts';

/** An editor may cut a title that is longer. */
const TITLE_CHARACTERS = 40;

/** Clients approve by kind, so a tool that is not listed is `other`. */
const KINDS = new Map<string, ToolKind>([
  ['read_file', 'read'],
  ['list_directory', 'read'],
  ['get_banana_docs', 'read'],
  ['search_files', 'search'],
  ['search_history', 'search'],
  ['write_file', 'edit'],
  ['patch_file', 'edit'],
  ['apply_patch', 'edit'],
  ['execute_command', 'execute'],
  ['execute_command_in_terminal', 'execute'],
  ['send_to_terminal', 'execute'],
  ['terminate_terminal_session', 'execute'],
  ['fetch_url', 'fetch'],
  ['browser', 'fetch'],
  ['duck_duck_go', 'fetch'],
  ['duck_duck_go_scrape', 'fetch'],
  ['update_tasks', 'think'],
]);

export function verbatim(text: string, language?: string): ToolCallContent {
  return { type: 'content', content: textBlock(fenced(text, language)) };
}

/** For text that the user approves: nothing in it stays invisible. */
export function revealed(text: string, language?: string): ToolCallContent {
  return verbatim(text.split('\n').map(revealLine).join('\n'), language);
}

function sideOf({ lines }: StructuredPatchHunk, sign: '-' | '+'): string {
  return lines
    .map((line, index) => {
      const ending = lines[index + 1]?.startsWith('\\') ? '' : '\n';

      return line.startsWith(sign) || line.startsWith(' ') ? line.slice(1) + ending : '';
    })
    .join('');
}

/** The protocol wants the old and new text. Each hunk goes as a pair of its own, with its lines of context. */
function changeOf(diff: string, path: string): { content: ToolCallContent[]; path: string; line?: number } {
  try {
    const [patch, another] = parsePatch(diff);

    if (patch?.hunks[0] && !another) {
      const content = patch.hunks.map(
        (hunk): ToolCallContent => ({
          type: 'diff',
          path,
          oldText: patch.oldFileName === '/dev/null' ? null : sideOf(hunk, '-'),
          newText: sideOf(hunk, '+'),
        }),
      );

      return { content, path, line: patch.hunks[0].newStart };
    }
  } catch {
    // Hiding a key of several lines leaves the counts of a hunk wrong.
  }

  return { content: [verbatim(diff, 'diff')], path };
}

/** In a diff of several files, each starts with git's header. One without it is the subject's. */
function filesIn(whole: string | undefined, subject: string): { name: string; diff: string }[] {
  return (whole?.split(/^(?=diff --git )/m) ?? []).map((diff) => ({
    name: /^diff --git a\/(.*) b\/\1$/m.exec(diff)?.[1] ?? subject,
    diff,
  }));
}

export function describeCall(
  toolCallId: string,
  name: string,
  display: CallDisplay,
  workspace: string,
): ToolCall & { content: ToolCallContent[] } {
  const { title, subject, command, diff, details } = display;
  const isWholeInTitle = command === subject && subject.length <= TITLE_CHARACTERS;
  const changes = filesIn(diff, subject).map((file) => changeOf(file.diff, resolve(workspace, file.name)));
  const locations =
    name === 'read_file'
      ? [{ path: resolve(workspace, subject) }]
      : changes.map(({ path, line }) => ({ path, line }));

  return {
    toolCallId,
    name,
    title: revealLine(`${title} ${subject}`.trim()),
    kind: KINDS.get(name) ?? (command === undefined ? 'other' : 'execute'),
    content: [
      ...(command === undefined || isWholeInTitle ? [] : [revealed(command, 'sh')]),
      ...(details ? [revealed(details)] : []),
      ...changes.flatMap(({ content }) => content),
    ],
    ...(locations.length > 0 && { locations }),
  };
}

/** A change that went through is told by its diff. */
export function resultContent({ content, display, isError }: ToolMessage): ToolCallContent[] {
  return (display?.diff === undefined || isError ? content : []).map((part) =>
    part.type === 'text'
      ? verbatim(part.text)
      : { type: 'content', content: { type: 'image', mimeType: part.mimeType, data: part.base64 } },
  );
}
