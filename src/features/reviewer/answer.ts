/** Reads the reviewer's last message, and holds the places that it names against the files. */
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import * as z from 'zod/mini';
import { tryJson, tryOr } from '../../platform/fallback.ts';
import { statusOf } from '../../platform/files.ts';
import { isWithin } from '../../platform/paths.ts';
import { type Finding, SEVERITIES } from '../../protocol/findings.ts';
import type { FileDiff } from '../changes/index.ts';

const MAX_COUNTED_BYTES = 20 * 1024 * 1024;

const answerSchema = z.object({
  findings: z.array(
    z.object({
      path: z.string(),
      // Of a range such as "12-14", the start counts.
      line: z.pipe(
        z.catch(z.coerce.string(), ''),
        z.transform((text) => Number(/\d{1,9}/.exec(text)?.[0] ?? 0)),
      ),
      // A finding whose weight cannot be read must not slip under `--fail-on`.
      severity: z.catch(z.pipe(z.string().check(z.trim(), z.toLowerCase()), z.enum(SEVERITIES)), 'high'),
      title: z.string(),
      detail: z.catch(z.string(), ''),
    }),
  ),
});

export interface Place {
  /** The workspace, and the top of its repository, as the reviewer sees them. */
  root: string;
  top: string;
  files: readonly FileDiff[];
}

/** Words may surround the answer, but there must be only one: a second could be quoted from the change. */
function findAnswer(reply: string): Finding[] | undefined {
  const parse = (json = ''): Finding[] | undefined => answerSchema.safeParse(tryJson(json)).data?.findings;
  const whole = parse(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1));
  const fenced = [...reply.matchAll(/^ *```(?:json)?[ \t]*\r?\n([\s\S]*?)^ *```/gim)].map(([, json]) =>
    parse(json),
  );
  const answers = fenced.filter((answer) => answer !== undefined);
  const mentions = reply.match(/(?<!\\)"findings"\s*:/g)?.length;

  return whole ?? (answers.length === 1 && mentions === 1 ? answers[0] : undefined);
}

function lineCountOf(path: string, { root, top, files }: Place): number {
  const changed = files.find((file) => file.path === path);
  const full = resolve(root, path);
  const status = isWithin(top, full) ? tryOr(() => statusOf(full), undefined) : undefined;

  if (changed && !changed.after) {
    return Math.max(1, changed.hunks[0]?.lines.length ?? 0);
  }

  return status?.isFile() && status.size <= MAX_COUNTED_BYTES
    ? tryOr(() => readFileSync(full, 'latin1').replace(/\n$/, '').split('\n').length, 0)
    : 0;
}

/** Models also write `path:12` and git's `b/path`. A file that really has such a name comes first. */
function locate(finding: Finding, place: Place): Finding {
  const [, bare = finding.path, lineInPath] = /^(.+?):(\d{1,9})(?:[-:]\d+)?$/.exec(finding.path) ?? [];
  const line = finding.line || Number(lineInPath ?? 0);
  const paths = [finding.path, bare, bare.replace(/^[ab]\//, '')].map((each) =>
    relative(place.root, resolve(place.root, each)),
  );
  const path = paths.find((each) => lineCountOf(each, place) > 0) ?? finding.path;
  const isThere = line >= 1 && line <= lineCountOf(path, place);

  return { ...finding, path, line, ...(!isThere && { unlocated: true }) };
}

/** Undefined when the reply is no answer. */
export function readFindings(reply: string, place: Place): Finding[] | undefined {
  return findAnswer(reply)?.map((finding) => locate(finding, place));
}
