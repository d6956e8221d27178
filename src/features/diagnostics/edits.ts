/** The texts of the files that a call changed, before it and after. */
import type { CallChange } from '../../agent/journal.ts';
import type { EditedFile } from './comparison.ts';
import { MAX_SOURCE_BYTES, readSource } from './disk.ts';

/** For a file tool. `textsBefore` holds undefined for a file that could not be read. */
export function editsOfTool(textsBefore: ReadonlyMap<string, string | undefined>): EditedFile[] {
  return [...textsBefore].flatMap(([path, before]) => {
    const after = readSource(path);

    return before === undefined || after === undefined || after === before ? [] : { path, before, after };
  });
}

/** For a command, whose files only the checkpoints know. Undefined for a file that cannot be compared. */
export async function editOfCommand({
  path,
  change,
  readBefore,
}: CallChange): Promise<EditedFile | undefined> {
  const after = change === 'deleted' ? undefined : readSource(path);
  const bytes = change === 'added' ? Buffer.alloc(0) : await readBefore().catch(() => undefined);

  if (!bytes || bytes.length > MAX_SOURCE_BYTES || (after === undefined && change !== 'deleted')) {
    return undefined;
  }

  const before = new TextDecoder().decode(bytes);

  return before === after ? undefined : { path, before, after };
}
