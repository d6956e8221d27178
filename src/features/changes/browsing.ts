/** The changes that one screen has open, and what it has reverted of them. */
import type { ChatContext } from '../../engine/chat-context.ts';
import { leaveNote } from '../../engine/checkpoints.ts';
import { sayInEnglish } from '../../i18n/language.ts';
import type { ChangedFile, Hunk } from '../../protocol/changes.ts';
import { codeBlock } from '../../protocol/code-block.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { Change } from '../../workspace/checkpoints/entries.ts';
import { withStore } from '../../workspace/checkpoints/restoring.ts';
import type { Store } from '../../workspace/checkpoints/store.ts';
import type { Comparison } from './comparison.ts';
import { countOf, type FileDiff, type LineHunk } from './file-diffs.ts';
import { hunksOf, type Piece, piecesOf } from './pieces.ts';
import { quoted, secretsOf } from './plain.ts';
import { Reversal, refusal } from './reversal.ts';
import { RevertRecord } from './revert-record.ts';

const MAX_NOTED_LINES = 30;

interface OpenFile {
  file: FileDiff;
  pieces: Piece[];
  /** What the revert of each piece wrote. */
  reverted: Map<Piece, Change[]>;
}

function kindOfChange({ before, after }: FileDiff): ChangedFile['change'] {
  if (!before || !after) {
    return before ? 'deleted' : 'added';
  }

  return before.name === after.name ? 'modified' : 'renamed';
}

export class Browsing {
  private readonly open: OpenFile[];
  private readonly record: RevertRecord;

  constructor(
    readonly session: ChatContext,
    readonly comparison: Comparison,
    private readonly store: Store,
  ) {
    this.open = comparison.files.map((file) => ({ file, pieces: piecesOf(file), reverted: new Map() }));
    this.record = new RevertRecord(store, session.chat, session.configuration.say);
  }

  get files(): ChangedFile[] {
    return this.open.map(({ file, pieces }) => ({
      path: file.path,
      change: kindOfChange(file),
      added: countOf(file, '+'),
      removed: countOf(file, '-'),
      hunkCount: pieces.length,
    }));
  }

  async hunks(index: number): Promise<Hunk[]> {
    const { session, comparison } = this;
    const { file } = this.find(index, 0);
    // A file can be judged without its history, of which the store may have let go.
    const steps = await comparison.stepsOf(file.name).catch(() => []);

    return hunksOf(file, steps, await secretsOf(session), session.configuration.say);
  }

  /** Reverts a piece or puts it back, and tells the model. */
  async setReverted(fileIndex: number, pieceIndex: number, isReverted: boolean): Promise<void> {
    const { piece, ...open } = this.find(fileIndex, pieceIndex);
    const { say } = this.session.configuration;

    if (open.reverted.has(piece) === isReverted) {
      return;
    }

    const steps = await withStore(this.store, async () =>
      this.record.reverse(await this.toReverse(open, piece)),
    );

    if (isReverted && steps.length === 0) {
      throw refusal(say, open.file.name, say('it no longer holds this change'));
    }

    if (isReverted) {
      open.reverted.set(piece, steps);
    } else {
      open.reverted.delete(piece);
    }

    await this.tellModel(open.file, pieceIndex, isReverted).catch((error: unknown) =>
      this.session.tellOnce(
        'warning',
        say('The model could not be told of this, so tell it yourself. {0}', messageOf(error)),
      ),
    );
  }

  private find(fileIndex: number, pieceIndex: number): OpenFile & { piece: Piece } {
    const open = this.open[fileIndex];
    const piece = open?.pieces[pieceIndex];

    if (!open || !piece) {
      throw new BananaError('not_found', `These changes have no hunk ${pieceIndex} in a file ${fileIndex}.`);
    }

    return { ...open, piece };
  }

  /** The change whose reversal reverts the piece, or puts it back if it is reverted. */
  private async toReverse({ file, pieces, reverted }: OpenFile, piece: Piece): Promise<Change[]> {
    const { before, after } = file;
    const oldName = before?.name ?? file.name;
    const isMovedBack = [...reverted.keys()].some(({ kind }) => kind === 'rename');
    const name = isMovedBack ? oldName : file.name;
    const written = reverted.get(piece);
    const reversal = await Reversal.of(this.store, this.comparison, name, this.session.configuration.say);
    const hunksWhere = (test: (each: Piece) => boolean): LineHunk[] =>
      pieces.flatMap((each) => (each.kind === 'lines' && test(each) ? each.hunk : []));

    if (!before || !after || piece.kind === 'content') {
      return (
        written?.map((step) =>
          step.name === oldName || step.name === file.name ? { ...step, name } : step,
        ) ?? reversal.content(before, after)
      );
    }

    if (piece.kind === 'lines') {
      const was = hunksWhere((each) => reverted.has(each));
      const wanted = hunksWhere((each) => reverted.has(each) !== (each === piece));

      return reversal.lines(before, after, was, wanted);
    }

    return piece.kind === 'mode'
      ? reversal.mode(written ? after : before)
      : reversal.rename(isMovedBack ? file.name : oldName);
  }

  private async tellModel(file: FileDiff, index: number, isReverted: boolean): Promise<void> {
    const { configuration, chat } = this.session;
    const {
      line,
      remark,
      diff = '',
    } = hunksOf(file, [], await secretsOf(this.session), sayInEnglish)[index] ?? {};
    const place = `${quoted(file.path)}${line ? `:${line}` : ''}${remark ? ` (${quoted(remark)})` : ''}`;
    const lines = diff.split('\n');
    const excerpt = [...lines.slice(0, MAX_NOTED_LINES), ...(lines.length > MAX_NOTED_LINES ? ['…'] : [])];
    const revertNote = [
      `The user reverted this change to ${place}. Do not make it again unless they ask, and read the file again before you edit it.`,
      ...(diff ? [codeBlock(excerpt.join('\n'), 'diff')] : []),
    ];

    leaveNote(
      configuration,
      chat.id,
      isReverted
        ? revertNote.join('\n')
        : `The user took back that revert, so the change to ${place} stands again.`,
    );
  }
}
