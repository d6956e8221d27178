import { basename, sep } from 'node:path';
import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import type { ChatStatus } from '../../protocol/client.ts';
import { costInWords, dollars } from '../../protocol/spending.ts';
import { cleanLine, clip, INDENT } from './layout.ts';
import type { Theme } from './theme.ts';

const SHORT_ID_LENGTH = 8;

function fromHome(path: string, home: string | undefined): string {
  return home && (path + sep).startsWith(home + sep) ? `~${path.slice(home.length)}` : path;
}

/** Where room is short, the path and the id give way first. The mode, YOLO and the cost never do. */
export function statusLine(
  status: ChatStatus,
  home: string | undefined,
  theme: Theme,
  width: number,
): string {
  const muted = (text: string): string => theme.muted(cleanLine(text));
  const join = (parts: string[]): string => parts.join(theme.muted(' · '));

  const { cost, savings } = status.spending;
  const folder = muted(basename(status.workspace));
  const model = muted(`${status.provider}/${status.model === 'auto' ? '[AUTO]' : status.model}`);
  const id = muted(status.id.slice(0, SHORT_ID_LENGTH));
  const mode = join([
    theme.accent(`${status.mode.toUpperCase()} MODE`),
    ...(status.yolo ? [theme.danger(theme.bold('YOLO'))] : []),
    ...(cost > 0
      ? [muted(costInWords(status.spending) + (savings > 0 ? ` (saved ${dollars(savings)})` : ''))]
      : []),
  ]);

  const fitting = [
    [muted(fromHome(status.workspace, home)), model, mode, id],
    [folder, model, mode, id],
    [folder, model, mode],
  ]
    .map((parts) => INDENT + join(parts))
    .find((line) => visibleWidth(line) <= width);

  return fitting ?? clip(INDENT + join([mode, muted(status.model)]), width);
}
