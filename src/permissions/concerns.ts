/** Finds the parts of a command line that no rule, grant or proof settles. */
import type { RuleWord } from '../config/rule-words.ts';
import { displayPath, isDirectory } from '../platform/paths.ts';
import { realOrAsGiven } from '../workspace/bounds/protected-paths.ts';
import { isPathAllowed, type Place, placeOf } from './places.ts';
import { allows } from './rules.ts';
import type { FilePart, Part, ProgramPart } from './shell/parts.ts';
import type { PolicyScope } from './verdict.ts';

const MAX_QUOTED_CHARACTERS = 120;
const MAX_NAMED_CONCERNS = 4;
const MAX_LISTED_TREES = 16;

export interface Concern {
  /** A sentence that names the part. */
  text: string;
  /** For a file that is not inside the bounds. */
  place?: Place;
  isWrite?: boolean;
  /** For a protected file. It is absent when a search is too large to rule one out. */
  path?: string;
  /** A recursive search reaches it. */
  isInTree?: boolean;
  /** A grant of this prefix would settle it. */
  prefix?: string;
}

/** What counts as settled. */
export interface Consent {
  /** Whether proof that a program only reads is enough. */
  byProof: boolean;
  /** The words of each allow rule for commands. */
  rules?: readonly RuleWord[][];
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
  const granted = (part.prefix ? prefixes : []).map((prefix) => prefix.split(' ').map((text) => ({ text })));
  const isSettled =
    part.conduct === 'passes' ||
    part.isLaunched ||
    (byProof && part.conduct === 'reads') ||
    [...rules, ...granted].some((rule) => allows(rule, part));

  return isSettled
    ? undefined
    : { text: `${quote(part)} ${part.unprovedBecause ?? 'needs approval'}.`, prefix: part.prefix?.join(' ') };
}

function fileConcern(scope: PolicyScope, part: FilePart, consent: Consent): Concern | undefined {
  const { workspace } = scope;
  const { path, access, isExtra } = part;
  const isWrite = access === 'write';
  const verb = { list: 'looks at', read: 'reads', write: 'changes', mention: 'names' }[access];

  if (path === undefined) {
    return { text: `${quote(part)} ${verb} a path that is known only when it runs.` };
  }

  // A program that the analysis does not know may as well write what it is given.
  const place = placeOf(workspace, path, access === 'mention' ? 'write' : access);
  const start = `${quote(part)} ${verb} ${displayPath(workspace, path)}`;

  if (place !== 'controls' && isPathAllowed(scope, isWrite ? 'write' : 'read', path)) {
    return undefined;
  }

  switch (place) {
    case 'inside':
      return isExtra && !consent.edits ? { text: `${start}.` } : undefined;
    case 'protected':
      return { text: `${start}, which is protected.`, place, isWrite, path };
    case 'controls':
      return { text: `${start}, where files can make git or Banana run programs.`, place, isWrite };
    case 'outside':
      return { text: `${start}, outside the workspace.`, place, isWrite };
  }
}

/** The files beyond the bounds that recursive readers would open, and the readers that cannot be checked. */
export async function searchTrees(
  { workspace }: PolicyScope,
  parts: readonly Part[],
): Promise<{ strays: FilePart[]; unchecked: FilePart[] }> {
  const strays: FilePart[] = [];
  const unchecked: FilePart[] = [];
  let listed = 0;

  for (const part of parts) {
    if (part.kind !== 'file' || !part.treeOptions || !part.path || !isDirectory(part.path)) {
      continue;
    }

    const place = placeOf(workspace, part.path, 'read');

    if (place === 'protected') {
      continue;
    }

    const { filesBelow } = await import('./probes.ts');

    listed += 1;

    const files =
      listed > MAX_LISTED_TREES ? undefined : await filesBelow(workspace, part.path, part.treeOptions);

    if (!files) {
      unchecked.push(part);
    }

    for (const path of files ?? []) {
      if (![place, 'inside'].includes(placeOf(workspace, path, 'read'))) {
        strays.push({ ...part, path });
      }
    }
  }

  return { strays, unchecked };
}

async function treeConcerns(scope: PolicyScope, parts: readonly Part[]): Promise<Concern[]> {
  const { strays, unchecked } = await searchTrees(scope, parts);
  const concerns = [
    ...strays.flatMap((part) => fileConcern(scope, part, { byProof: false }) ?? []),
    ...unchecked.map(
      (part): Concern => ({
        text: `${quote(part)} reads more files than can be checked for protected ones.`,
        place: 'protected',
      }),
    ),
  ];

  return concerns.map((concern) => ({ ...concern, isInTree: true }));
}

/** An allow rule such as `cat .env` names the file, and so opens it to that command. */
function isNamedByRule(
  { workspace }: PolicyScope,
  file: FilePart,
  parts: readonly Part[],
  { rules = [] }: Consent,
): boolean {
  const namesFile = ({ text }: RuleWord): boolean =>
    realOrAsGiven(workspace, text.replace(/^-[\w-]+=/, '')) === file.path;
  const uses = (words: RuleWord[], part: Part): boolean =>
    part.kind === 'program' && part.text === file.text && allows(words, part);

  return rules.some((words) => words.slice(1).some(namesFile) && parts.some((part) => uses(words, part)));
}

export async function findConcerns(
  scope: PolicyScope,
  parts: readonly Part[],
  consent: Consent,
): Promise<Concern[]> {
  const concerns = parts.flatMap((part): Concern | Concern[] => {
    switch (part.kind) {
      case 'program':
        return programConcern(part, consent) ?? [];
      case 'file': {
        const concern = fileConcern(scope, part, consent);

        return concern?.place === 'protected' && isNamedByRule(scope, part, parts, consent)
          ? []
          : (concern ?? []);
      }
      default:
        return { text: `${quote(part)} ${part.why}.` };
    }
  });

  return [...concerns, ...(await treeConcerns(scope, parts))];
}
