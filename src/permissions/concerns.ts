/** Finds the parts of a command line that no rule, grant or proof settles. */
import { displayPath, isDirectory } from '../workspace/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type Place, placeOf } from './places.ts';
import { allows } from './rules.ts';
import type { FilePart, Part, ProgramPart } from './shell/parts.ts';

const MAX_QUOTED_CHARACTERS = 120;
const MAX_NAMED_CONCERNS = 4;
const MAX_LISTED_TREES = 16;

export interface Concern {
  /** A sentence that names the part. */
  text: string;
  /** For a file that is not inside the bounds. */
  place?: Place;
  isWrite?: boolean;
  /** A grant of this prefix would settle it. */
  prefix?: string;
}

/** What counts as settled. */
export interface Consent {
  /** Whether proof that a program only reads is enough. */
  byProof: boolean;
  rules?: readonly string[];
  /** Unlike a rule, a granted prefix does not cover a call that may be granted only as the exact line. */
  prefixes?: readonly string[];
  edits?: boolean;
}

function quote({ text }: Part): string {
  const line = text.replace(/\s+/g, ' ');

  if (line === '') {
    return 'The command';
  }

  return `\`${line.length > MAX_QUOTED_CHARACTERS ? `${line.slice(0, MAX_QUOTED_CHARACTERS)}…` : line}\``;
}

export function describeDoubt(part: Part): string {
  const why = 'why' in part ? part.why : 'has arguments that are known only when it runs';

  return `${quote(part)} ${why}, so your deny rules cannot be checked.`;
}

/** The gravest come first. */
export function describeConcerns(concerns: readonly Concern[]): string {
  const ordered = [...concerns.filter(({ place }) => place), ...concerns.filter(({ place }) => !place)];
  const texts = [...new Set(ordered.map(({ text }) => text))];
  const more = texts.length - MAX_NAMED_CONCERNS;

  return [...texts.slice(0, MAX_NAMED_CONCERNS), ...(more > 0 ? [`And ${more} more.`] : [])].join(' ');
}

function programConcern(
  part: ProgramPart,
  { byProof, rules = [], prefixes = [] }: Consent,
): Concern | undefined {
  const isSettled =
    part.conduct === 'passes' ||
    part.isLaunched ||
    (byProof && part.conduct === 'reads') ||
    [...rules, ...(part.prefix ? prefixes : [])].some((rule) => allows(rule, part));

  return isSettled ? undefined : { text: `${quote(part)} needs approval.`, prefix: part.prefix?.join(' ') };
}

function fileConcern(workspace: Workspace, part: FilePart, consent: Consent): Concern | undefined {
  const { path, access, isExtra } = part;
  const isWrite = access === 'write';
  const verb = { list: 'looks at', read: 'reads', write: 'changes', mention: 'names' }[access];

  if (path === undefined) {
    return { text: `${quote(part)} ${verb} a path that is known only when it runs.` };
  }

  // A program that the analysis does not know may as well write what it is given.
  const place = placeOf(workspace, path, access === 'mention' ? 'write' : access);
  const start = `${quote(part)} ${verb} ${displayPath(workspace, path)}`;

  switch (place) {
    case 'inside':
      return isExtra && !consent.edits ? { text: `${start}.` } : undefined;
    case 'protected':
      return { text: `${start}, which is protected.`, place, isWrite };
    case 'controls':
      return { text: `${start}, where files can make git or Banana run programs.`, place, isWrite };
    case 'outside':
      return { text: `${start}, outside the workspace.`, place, isWrite };
  }
}

async function treeConcerns(workspace: Workspace, parts: readonly Part[]): Promise<Concern[]> {
  const concerns: Concern[] = [];
  let listed = 0;

  for (const part of parts) {
    if (part.kind !== 'file' || !part.treeOptions || !part.path) {
      continue;
    }

    if (!isDirectory(part.path) || placeOf(workspace, part.path, 'read') !== 'inside') {
      continue;
    }

    const { strayFilesBelow } = await import('./probes.ts');

    listed += 1;

    const strays =
      listed > MAX_LISTED_TREES ? undefined : await strayFilesBelow(workspace, part.path, part.treeOptions);

    if (!strays) {
      concerns.push({ text: `${quote(part)} reads more files than can be checked.` });
    }

    concerns.push(
      ...(strays ?? [])
        .slice(0, MAX_NAMED_CONCERNS)
        .flatMap((path) => fileConcern(workspace, { ...part, path }, { byProof: false }) ?? []),
    );
  }

  return concerns;
}

export async function findConcerns(
  workspace: Workspace,
  parts: readonly Part[],
  consent: Consent,
): Promise<Concern[]> {
  const concerns = parts.flatMap((part): Concern | Concern[] => {
    switch (part.kind) {
      case 'program':
        return programConcern(part, consent) ?? [];
      case 'file':
        return fileConcern(workspace, part, consent) ?? [];
      default:
        return { text: `${quote(part)} ${part.why}.` };
    }
  });

  return [...concerns, ...(await treeConcerns(workspace, parts))];
}
