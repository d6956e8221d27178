import { isUtf8 } from 'node:buffer';
import type { PreparedCall, ToolContext, ToolOutput } from '../../agent/tool.ts';
import { plural } from '../../protocol/plural.ts';
import { hashOf, statusOf } from '../../workspace/files.ts';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { commitChange, declareChange, readForChange } from './change.ts';

export function prepareOverwrite(
  target: Target,
  content: string,
  seenFiles: ToolContext['seenFiles'],
): PreparedCall {
  const readIfPresent = (): Buffer | undefined => statusOf(target.path) && readForChange(target);
  const before = readIfPresent();
  const beforeHash = before && hashOf(before);

  if (before && !isUtf8(before)) {
    throw new Error(
      `${target.name} is not UTF-8, and rewriting it would change its encoding. Use patch_file on its ASCII text.`,
    );
  }

  if (before && (seenFiles.get(target.path) ?? beforeHash) !== beforeHash) {
    throw changed(target, 'since you last saw it');
  }

  const after = Buffer.from(before ? inConventionsOf(before.toString(), content) : content);

  async function run(): Promise<ToolOutput> {
    target.confirmUnmoved();

    const current = readIfPresent();
    const seen = { path: target.path, hash: hashOf(after) };

    if ((current && hashOf(current)) !== beforeHash) {
      throw changed(target, 'while approval was pending');
    }

    if (seen.hash === beforeHash) {
      return { text: `${target.name} already has this content.`, seen };
    }

    const note = commitChange(target, after);
    const size = plural(countOf(content, /\n|[^\n]$/g), 'line');

    return { text: joinLines(`${before ? 'Replaced' : 'Created'} ${target.name} (${size}).`, note), seen };
  }

  return { ...declareChange(target, before, after), run };
}

function changed({ name }: Target, when: string): Error {
  return new Error(`${name} changed ${when}, so nothing was written. Read it again and keep those changes.`);
}

function countOf(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

/** The model never sees a byte order mark or CRLF, so it cannot be asked to repeat them. */
function inConventionsOf(existing: string, content: string): string {
  const isMostlyCrlf = countOf(existing, /\r\n/g) * 2 > countOf(existing, /\n/g);
  const text = isMostlyCrlf ? content.replace(/\r?\n/g, '\r\n') : content;

  return existing.startsWith('\ufeff') ? text.replace(/^\ufeff*/, '\ufeff') : text;
}
