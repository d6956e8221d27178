import { isUtf8 } from 'node:buffer';
import type { PreparedCall, ToolOutput } from '../../agent/tool.ts';
import { plural } from '../../i18n/plural.ts';
import { hashOf, statusOf } from '../../platform/files.ts';
import { encodingOf } from '../encoding.ts';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { commitChange, declareChange, type Editable, readForChange, requireStillNotebook } from './change.ts';

export async function prepareOverwrite(
  target: Target,
  content: string,
  label?: string,
): Promise<PreparedCall> {
  const encoding = await encodingOf(label, target.name);
  const readIfPresent = (): Editable | undefined => statusOf(target.path) && readForChange(target, encoding);
  const before = readIfPresent();

  if (before && !isUtf8(before.text)) {
    throw new Error(
      `${target.name} is not UTF-8, and rewriting it would change its encoding. Read and write it with encoding, such as "euc-kr".`,
    );
  }

  const text = Buffer.from(before ? inConventionsOf(before.text.toString(), content) : content);
  const after = encoding?.fromUtf8(text, !before) ?? text;

  await requireStillNotebook(target, before?.text, text);

  async function run(): Promise<ToolOutput> {
    target.confirmUnmoved();

    const seen = { path: target.path, hash: hashOf(after) };

    if (readIfPresent()?.hash !== before?.hash) {
      throw new Error(
        `${target.name} changed while approval was pending, so nothing was written. Read it again and keep those changes.`,
      );
    }

    if (seen.hash === before?.hash) {
      return { text: `${target.name} already has this content.`, seen };
    }

    const note = commitChange(target, after);
    const size = plural(countOf(content, /\n|[^\n]$/g), 'line');

    return { text: joinLines(`${before ? 'Replaced' : 'Created'} ${target.name} (${size}).`, note), seen };
  }

  return { ...declareChange(target, before, text, { replaces: 'whole' }), run };
}

function countOf(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

/** The model never sees a byte order mark or CRLF, so it cannot be asked to repeat them. */
export function inConventionsOf(existing: string, content: string): string {
  const isMostlyCrlf = countOf(existing, /\r\n/g) * 2 > countOf(existing, /\n/g);
  const text = isMostlyCrlf ? content.replace(/\r?\n/g, '\r\n') : content;

  return existing.startsWith('\ufeff') ? text.replace(/^\ufeff*/, '\ufeff') : text;
}
