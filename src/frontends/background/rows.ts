/** How `banana ps` words the open chats. */

import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import { isWithin } from '../../platform/paths.ts';
import type { OpenChat } from '../../protocol/open-chats.ts';
import { costInWords } from '../../protocol/spending.ts';
import { cleanLine, clip } from '../tui/display/layout.ts';

const SHORT_ID = 8;
export const NO_CHATS = 'No chat is open.';

const HEADINGS = ['ID', 'STATE', 'IN', 'COST', 'FOLDER', 'TITLE'];
const MAX_FOLDER_CHARACTERS = 24;

function folderOf(workspace: string, home: string): string {
  const characters = [...(isWithin(home, workspace) ? `~${workspace.slice(home.length)}` : workspace)];

  return characters.length > MAX_FOLDER_CHARACTERS
    ? `…${characters.slice(1 - MAX_FOLDER_CHARACTERS).join('')}`
    : characters.join('');
}

/** The heading, and for each chat its row, with a second line for what it waits for or why it stopped. */
export function drawRows(chats: readonly OpenChat[], home: string, width: number): [string, string[][]] {
  const cells = chats.map(({ id, state, kind, spending, workspace, title }) =>
    [
      id.slice(0, SHORT_ID),
      state,
      kind,
      costInWords(spending),
      folderOf(workspace, home),
      title || '(new)',
    ].map(cleanLine),
  );
  const widths = HEADINGS.map((_, column) =>
    Math.max(...[HEADINGS, ...cells].map((row) => visibleWidth(row[column] ?? ''))),
  );
  const draw = (row: string[]): string =>
    clip(
      row
        .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - visibleWidth(cell)))
        .join('  ')
        .trimEnd(),
      width,
    );

  return [
    draw(HEADINGS),
    chats.map(({ waitsFor, problem }, index) => {
      const detail = waitsFor ?? problem;
      const second = detail ? [clip(`${' '.repeat(SHORT_ID)}  ↳ ${cleanLine(detail)}`, width)] : [];

      return [draw(cells[index] ?? []), ...second];
    }),
  ];
}
