/** The kernel tells only the command what it refused, so the cause is read from the command's output. */

import { resolve } from 'node:path';
import { displayPath, isPresent } from '../../platform/paths.ts';
import { accessAt, existingRealPaths, type Layout, pinnedDirectories } from './layout.ts';
import { listeningPorts } from './sockets.ts';

const MAX_LINES = 40;
const MAX_LINE_CHARACTERS = 1000;

const READ_ONLY = /[:\]] read-only file system/i;
/** What macOS says to every refusal, and any system to much else. */
const NOT_PERMITTED = /: operation not permitted/i;
const BUSY = /resource busy|EBUSY/i;
const UNREACHABLE =
  /permission denied|EACCES|no such file|ENOENT|ECONNREFUSED|not connect|error connecting|unsupported file type|only add regular/i;
/** The name of the program that complains, as in `/bin/bash: line 1: a.txt: Permission denied`. */
const SPEAKER = /^[^\s:]+: (?:line \d+: |\d+: )?(?=.*: )/;
const SEEMS_CHANGED = /^\s*(?:modified:|typechange:|[MT] )/;
const NO_NETWORK =
  /could not resolve|failure in name resolution|network is unreachable|EAI_AGAIN|ENETUNREACH|UnknownHost/i;
const NO_SERVER = /ECONNREFUSED|connection refused|(?:failed to|could ?n.t) connect/i;
const NO_PROCESS = /kill.*no such process/i;
const NO_PRIVILEGES = /no new privileges|sudo.*(?:owned by uid|setuid)/i;
const NO_START = /^(?:bwrap|nsenter): .*/m;

export interface BlockContext {
  root: string;
  home: string;
  cwd: string;
  layout: Layout;
  /** Ports of the machine that do lead to a confined server, or that the settings let through. */
  isOpenPort(port: number): boolean;
}

/** What in a line of output may be a path, the likeliest first. */
function namesIn(line: string): string[] {
  const quoted = [...line.matchAll(/(?<!\w)['"‘`]([^'"’]+)['"’]/g)].flatMap(([, name]) => name ?? []);
  const clauses = line
    .replace(SPEAKER, '')
    .split(': ')
    .filter((clause) => !/read-only file|not permitted/i.test(clause));
  const paths = clauses.flatMap((clause) => /(?<=^|\s|:\/\/)\.{0,2}\/.*/.exec(clause) ?? []);

  return [
    ...quoted.reverse(),
    ...paths.reverse(),
    ...clauses.reverse(),
    ...clauses.flatMap((clause) => clause.split(/[\s:,()]+/)),
  ]
    .map((name) => name.trim())
    .filter(Boolean);
}

/** A command may have changed directory, so a relative name is also matched against the ends of known paths. */
function pathsFor(name: string, { cwd, layout }: BlockContext): string[] {
  const direct = resolve(cwd, name);

  return isPresent(direct)
    ? existingRealPaths([direct])
    : [...layout.rules.keys()].filter((path) => name.includes('.') && path.endsWith(`/${name}`));
}

function fileBlock(line: string, context: BlockContext): string | undefined {
  const { layout, cwd, root } = context;
  const names = namesIn(line);
  const paths = names.flatMap((name) => pathsFor(name, context));
  const secret = paths.find((path) => accessAt(layout, path) === 'secret');
  const socket = paths.find((path) => accessAt(layout, path) === 'socket');

  if (secret) {
    const aside = SEEMS_CHANGED.test(line) ? ', so git lists it as changed' : '';

    return `${displayPath(context, secret)} is protected and cannot be read or changed${aside}`;
  }

  if (socket) {
    return `${socket} belongs to a program outside`;
  }

  const target = resolve(cwd, names[0] ?? '');
  const isKnown = names.length > 0 && accessAt(layout, target) !== 'write';

  if (READ_ONLY.test(line) || (isKnown && process.platform === 'darwin' && NOT_PERMITTED.test(line))) {
    const rule =
      accessAt(layout, root) === 'write'
        ? 'only the workspace (without .banana and git hooks and config), temp and package caches are writable'
        : 'the workspace is read-only';

    return isKnown ? `${displayPath(context, target)} cannot be written: ${rule}` : `a write failed: ${rule}`;
  }

  const fixed = BUSY.test(line) ? [...layout.rules.keys(), ...pinnedDirectories(layout)] : [];
  const held = paths.find((path) => fixed.includes(path));

  return (
    held && `${displayPath(context, held)} is guarded, or holds something that is, and cannot be replaced`
  );
}

function portBlocks(output: string, { isOpenPort }: BlockContext): string[] {
  const lines = output.split('\n').filter((line) => NO_SERVER.test(line));
  const named = [...lines.join('\n').matchAll(/(?:port |localhost:|127\.0\.0\.1:|::1\]?:)(\d+)/g)];
  const outside = named.length > 0 ? listeningPorts('self') : new Set();

  return named
    .map(([, port]) => Number(port))
    .filter((port) => outside.has(port) && !isOpenPort(port))
    .map((port) => `the server on localhost:${port} runs outside and cannot be reached`);
}

export function isReadOnlyRefusal(output: string): boolean {
  return (process.platform === 'darwin' ? NOT_PERMITTED : READ_ONLY).test(output);
}

/** Signs that name nothing which could be checked count only for a command that did not succeed. */
export function blocksIn(output: string, hasSucceeded: boolean, context: BlockContext): string[] {
  const signs = [BUSY, UNREACHABLE, SEEMS_CHANGED, READ_ONLY, NOT_PERMITTED];
  const lines = output
    .split('\n')
    .filter((line) => line.length <= MAX_LINE_CHARACTERS && signs.some((sign) => sign.test(line)));
  const files = lines.slice(-MAX_LINES).flatMap((line) => fileBlock(line, context) ?? []);
  const general = [
    NO_NETWORK.test(output) && 'there is no network but HTTP(S) to allowed hosts through $HTTPS_PROXY',
    NO_PROCESS.test(output) && 'the processes of other commands cannot be seen or signalled',
    NO_PRIVILEGES.test(output) && 'no program can gain privileges',
    NO_START.test(output) && 'it could not be set up for this command',
  ].filter((block) => block !== false);

  return [...files, ...portBlocks(output, context), ...(hasSucceeded ? [] : general)];
}
