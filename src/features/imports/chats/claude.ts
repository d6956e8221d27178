/** Claude Code's chats. A file is a tree of rows, of which the chat is the branch that was written to last. */

import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { tryOr } from '../../../platform/fallback.ts';
import { pathsIn } from '../../../platform/paths.ts';
import { contentOf, isCommand, isLocalOutput, stepOf } from './claude-messages.ts';
import {
  type ChatFormat,
  type ForeignCall,
  type ForeignChat,
  type ForeignFile,
  type Heading,
  type Row,
  recordIn,
  recordsIn,
  type Step,
  stringIn,
  textIn,
} from './foreign-chat.ts';
import { rowsOf } from './rows.ts';

/** A longer name of a folder is cut here, and gets a hash. */
const MAX_NAME_CHARACTERS = 200;
const TAIL_BYTES = 256 * 1024;

interface Node {
  uuid: string;
  /** Its place in the file. */
  index: number;
  parent?: Node;
  step?: Step;
  isCommand: boolean;
  /** Each block of a reply has a row. This is the id of the reply, and the row of its next block. */
  replyId?: unknown;
  nextBlock?: Node;
}

interface Compaction {
  index: number;
  /** The rows before it that the model still saw. */
  preserved: Set<unknown>;
  summary?: Node;
}

class Tree {
  last: Node | undefined;
  folder: string | undefined;

  private readonly nodes = new Map<unknown, Node>();
  private readonly calls = new Map<unknown, ForeignCall>();
  private readonly compactions: Compaction[] = [];

  add(row: Row): void {
    const uuid = stringIn(row.uuid);

    if (!uuid || row.isSidechain || this.nodes.has(uuid)) {
      return;
    }

    const { step, calls } = stepOf(row);
    const { id: replyId, content } = recordIn(row.message);
    const isBoundary = row.subtype === 'compact_boundary';
    const link = row.parentUuid ?? row.logicalParentUuid;
    // Where the parent's line is lost, the row before is the best guess.
    const parent = link || isBoundary ? (this.nodes.get(link) ?? this.last) : undefined;
    const node: Node = { uuid, index: this.nodes.size, parent, step, replyId, isCommand: isCommand(row) };

    if (step?.kind === 'reply' && parent?.step?.kind === 'reply' && parent.replyId === replyId) {
      parent.nextBlock = node;
    }

    if (parent?.isCommand && isLocalOutput(row)) {
      parent.step = undefined;
    }

    for (const [id, call] of calls) {
      this.calls.set(id, call);
    }

    // The results of calls that ran together are on branches of their own, so each goes to its call.
    for (const block of recordsIn(content)) {
      const call = block.type === 'tool_result' && this.calls.get(block.tool_use_id);

      if (call) {
        call.result ??= { content: contentOf(block.content), isError: block.is_error === true };
      }
    }

    this.noteCompaction(row, node);
    this.nodes.set(uuid, node);
    this.folder ??= stringIn(row.cwd);
    this.last = node;
  }

  /** The steps of the last branch, with its latest summary at the place where their model's view begins. */
  steps(): Step[] {
    const branch = this.lastBranch();
    const lastIndex = this.last?.index ?? 0;
    const onBranch = new Set(branch);
    const compaction = this.compactions.findLast(
      ({ summary, preserved, index }) =>
        summary &&
        (onBranch.has(summary) || (index < lastIndex && branch.some(({ uuid }) => preserved.has(uuid)))),
    );
    const start =
      compaction &&
      branch.find(({ uuid, index }) => index >= compaction.index || compaction.preserved.has(uuid));
    const steps: Step[] = [];

    for (const node of branch) {
      const { step, parent } = node;
      const before = steps.at(-1);

      if (node === start && compaction?.summary?.step) {
        steps.push(compaction.summary.step);
      }

      if (
        step?.kind === 'reply' &&
        before?.kind === 'reply' &&
        parent?.nextBlock === node &&
        node !== start
      ) {
        before.parts.push(...step.parts);
      } else if (step && step.kind !== 'summary') {
        steps.push(step);
      }
    }

    return steps;
  }

  /** A parent always comes earlier in the file, so the walk ends. */
  private lastBranch(): Node[] {
    const upwards: Node[] = [];
    const branch = new Set<Node>();

    for (let node = this.last; node; node = node.parent) {
      upwards.push(node);
    }

    for (const node of upwards.reverse()) {
      for (let block: Node | undefined = node; block && !branch.has(block); block = block.nextBlock) {
        branch.add(block);
      }
    }

    return [...branch];
  }

  private noteCompaction(row: Row, node: Node): void {
    const { preservedMessages, preservedSegment } = recordIn(row.compactMetadata);
    const { headUuid, tailUuid } = recordIn(preservedSegment);
    const latest = this.compactions.at(-1);

    if (row.subtype === 'compact_boundary') {
      const listed = [recordIn(preservedMessages).uuids].flat();

      this.compactions.push({ index: node.index, preserved: new Set([...listed, headUuid, tailUuid]) });
    } else if (node.step?.kind === 'summary' && latest && !latest.summary) {
      latest.summary = node;
    } else if (node.step?.kind === 'summary') {
      this.compactions.push({ index: node.index, preserved: new Set(), summary: node });
    }
  }
}

async function read({ path }: ForeignFile): Promise<ForeignChat> {
  const tree = new Tree();
  let damagedLines = 0;

  for await (const row of rowsOf(path)) {
    if (row) {
      tree.add(row);
    } else {
      damagedLines += 1;
    }
  }

  return { steps: tree.steps(), folder: tree.folder, damagedLines };
}

/** Claude Code writes a chat's title again and again, so the end of the file has it. */
async function titleOf(path: string): Promise<string | undefined> {
  let given: string | undefined;
  let generated: string | undefined;

  for await (const row of rowsOf(path, Math.max(0, statSync(path).size - TAIL_BYTES))) {
    given = stringIn(row?.customTitle) ?? given;
    generated = stringIn(row?.aiTitle) ?? generated;
  }

  return given || generated;
}

async function heading({ path }: ForeignFile, folders?: readonly string[]): Promise<Heading | undefined> {
  let folder: string | undefined;
  let command: string | undefined;

  for await (const row of rowsOf(path)) {
    const { step } = row && !row.isSidechain ? stepOf(row) : {};

    folder ??= stringIn(row?.cwd);

    // Two folders can have one name there, as `a b` and `a-b` do.
    if (folder && folders && !folders.includes(folder)) {
      return undefined;
    }

    if (row && step?.kind === 'prompt' && isCommand(row)) {
      command = textIn(step.content);
    } else if (step?.kind === 'prompt' || step?.kind === 'reply') {
      const opening = step.kind === 'prompt' ? textIn(step.content) : command;

      return { folder, title: (await titleOf(path)) ?? opening ?? '' };
    }
  }

  return undefined;
}

export function claudeChats(home: string): ChatFormat {
  const nameOf = (folder: string): string =>
    folder.replace(/[^a-zA-Z0-9]/g, '-').slice(0, MAX_NAME_CHARACTERS);

  return {
    agent: 'Claude Code',
    heading,
    read,
    files: (folders) =>
      pathsIn(join(home, 'projects'))
        .filter((project) => folders?.some((folder) => nameOf(folder) === nameOf(basename(project))) ?? true)
        .flatMap((project) => tryOr(() => pathsIn(project), []))
        .filter((path) => /^[\da-f-]{36}\.jsonl$/i.test(basename(path)))
        .map((path) => ({ id: basename(path, '.jsonl'), path })),
  };
}
