/** Declares what a patch of several files would do, and carries it out once that is approved. */
import { resolve } from 'node:path';
import type { CallPart, PreparedCall, TextChange, ToolContext, ToolOutput } from '../../agent/tool.ts';
import type { Effect } from '../../permissions/effects.ts';
import { hashOf } from '../../platform/files.ts';
import { expandHome, spelledAsOnDisk } from '../../platform/paths.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { unifiedDiff } from '../edit/change.ts';
import { targetOf } from '../target.ts';
import { joinLines } from '../wording.ts';
import { commitAll } from './commit.ts';
import { type Draft, Drafts, hashOnDisk, type Located, textIn } from './draft.ts';
import { type FileSection, parseSections } from './parse.ts';

const DRIFT = 'it also has changes that you have not seen, so read it before relying on its other lines';

export async function prepareSections(
  { input, cwd = '.' }: { input: string; cwd?: string },
  { workspace, seenFiles }: ToolContext,
): Promise<PreparedCall> {
  const sections = parseSections(input).map((section) => locate(workspace, cwd, section));
  const drafts = new Drafts();

  for (const [index, section] of sections.entries()) {
    try {
      await drafts.apply(section);
    } catch (error) {
      const failure = new Error(
        `No file was changed, so send the whole patch again. In ${section.target.name}: ${messageOf(error)}`,
      );

      return heldBack(workspace, sections.slice(0, index + 1), failure);
    }
  }

  const { changed } = drafts;

  if (changed.length === 0) {
    return heldBack(workspace, sections, new Error('This patch leaves every file as it is.'));
  }

  return {
    effects: changed.flatMap(effectsOf),
    preview: {
      subject: changed.map(({ target }) => target.name).join(', '),
      diff: changed.map((draft) => diffOf(draft, changed)).join(''),
    },
    changes: changed.flatMap(changesOf),
    parts: changed.flatMap(partsOf),
    run: async (): Promise<ToolOutput> => write(changed, seenFiles),
  };
}

function locate(workspace: Workspace, cwd: string, section: FileSection): Located {
  const absolute = (path: string): string => {
    if (path.endsWith('/')) {
      throw new Error(`${path} names a directory. Give a file's path: its parents are created for you.`);
    }

    return resolve(workspace.root, expandHome(cwd, workspace.home), expandHome(path, workspace.home));
  };
  const { path, moveTo } = section;

  return {
    ...section,
    target: targetOf(workspace, absolute(path)),
    spelled: spelledAsOnDisk(workspace, absolute(path)),
    destination: moveTo === undefined ? undefined : targetOf(workspace, absolute(moveTo)),
  };
}

/** An error may quote a file, also one that was moved. That of a protected one is heard only after approval. */
function heldBack({ protectedPaths }: Workspace, sections: Located[], error: Error): PreparedCall {
  const targets = sections.map(({ target }) => target).filter(({ path }) => protectedPaths.covers(path));

  if (targets.length === 0) {
    throw error;
  }

  return {
    effects: targets.map(({ path }) => ({ kind: 'write', path })),
    preview: { subject: targets.map(({ name }) => name).join(', ') },
    run: () => Promise.reject(error),
  };
}

/** A move puts a file's text where the model may read it, so it needs the right to read the old place. */
function effectsOf({ target, origin }: Draft): Effect[] {
  const write: Effect = { kind: 'write', path: target.path };

  return origin ? [write, { kind: 'read', path: origin.target.path }] : [write];
}

function textOf(draft: Draft, bytes: Buffer | undefined): string | undefined {
  return bytes && textIn(draft, bytes).toString();
}

/** Git's header tells one file from the next. A move to a free place shows only what it changes in the text. */
function diffOf(draft: Draft, all: Draft[]): string {
  const { name } = draft.target;
  const header = `diff --git a/${name} b/${name}\n`;
  const origin = draft.before ? undefined : draft.origin;
  const heir = all.find((other) => other.origin === draft && !other.before);
  const before = textOf(origin ?? draft, (origin ?? draft).before);
  const after = textOf(draft, draft.after);

  if (heir && after === undefined) {
    return `${header}deleted file, moved to ${heir.target.name}\n`;
  }

  const creation = origin ? `new file, moved from ${origin.target.name}\n` : 'new file\n';
  const remark = after === undefined ? 'deleted file\n' : draft.before ? '' : creation;
  const isBinary = [before, after].some((text) => text?.includes('\0'));
  const body = isBinary ? 'Binary files differ\n' : unifiedDiff(name, before, after ?? '');

  return (all.length > 1 || after === undefined ? header + remark : '') + (before === after ? '' : body);
}

function changesOf(draft: Draft): TextChange[] {
  const { target, origin, isReplaced } = draft;
  const after = textOf(draft, draft.after);
  const { path, name } = target;

  if (after === undefined) {
    return [];
  }

  const hash = draft.before && hashOf(draft.before);
  const own: TextChange = { path, name, before: textOf(draft, draft.before), after, hash };
  const moved = origin ? [{ path, name, before: textOf(origin, origin.before), after }] : [];

  return origin && !draft.before ? moved : [...moved, { ...own, replaces: isReplaced ? 'whole' : undefined }];
}

/** To delete or move a file is more than either tool does, so the rules and hooks of both hold. */
function partsOf(draft: Draft): CallPart[] {
  const { target, origin, after, isReplaced } = draft;
  const { path, name: filepath } = target;
  const edits = after ? draft.edits : [];
  const patch = { name: 'patch_file', path, args: { filepath, edits } };
  const write = { name: 'write_file', path, args: { filepath, content: textOf(draft, after) ?? '' } };

  if (!after || origin) {
    return [write, patch];
  }

  return [isReplaced ? write : patch];
}

function write(drafts: Draft[], seenFiles: ToolContext['seenFiles']): ToolOutput {
  for (const { target, before } of drafts) {
    target.confirmUnmoved();

    if (hashOnDisk(target) !== (before && hashOf(before))) {
      throw new Error(
        `${target.name} changed while approval was pending, so no file was changed. Read it, and send the whole patch again.`,
      );
    }
  }

  const hasDrifted = ({ target, before, after, isReplaced }: Draft): boolean =>
    Boolean(
      before && after && !isReplaced && (seenFiles.get(target.path) ?? hashOf(before)) !== hashOf(before),
    );

  commitAll(drafts.map(({ target, after, mode }) => ({ ...target, bytes: after, mode })));

  return {
    text: joinLines(
      'Success. Updated the following files:',
      ...drafts.map(({ target, before, after }) => `${after ? (before ? 'M' : 'A') : 'D'} ${target.name}`),
      ...drafts.flatMap((draft) =>
        [...draft.notes, ...(hasDrifted(draft) ? [DRIFT] : [])].map(
          (note) => `${draft.target.name}: ${note}.`,
        ),
      ),
    ),
    // After drift the old hash stays, so a whole-file write is refused until the model has read the file.
    wrote: drafts.flatMap((draft) =>
      draft.after && !hasDrifted(draft) ? { path: draft.target.path, hash: hashOf(draft.after) } : [],
    ),
  };
}
