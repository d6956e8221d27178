import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, dirname, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import type { ToolOutput } from '../../agent/tool.ts';
import { displayPath } from '../../workspace/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Target } from '../target.ts';
import { joinLines } from '../wording.ts';
import { requireExisting, requireFile } from './existing.ts';
import { type Hit, Hits } from './hits.ts';

const MAX_COLUMNS = 300;
const MAX_COMPLAINT_CHARACTERS = 1000;
const TIMEOUT_SECONDS = 30;
const RIPGREP_ERROR = 2;
const GLOB_TYPE = 'wanted';

const COMMON_FLAGS = ['--no-config', '--hidden', '--no-require-git', '--no-messages', '--null'];
const MATCH_FLAGS = [
  '--smart-case',
  '--crlf',
  '--engine=auto',
  '--line-number',
  '--with-filename',
  `--max-columns=${MAX_COLUMNS}`,
  '--max-columns-preview',
];

interface Search {
  workspace: Workspace;
  target: Target;
  pattern: string;
  glob?: string;
}

export async function search(request: Search, signal: AbortSignal): Promise<ToolOutput> {
  const { workspace, target, pattern, glob } = request;
  const isDirectory = requireExisting(target).isDirectory();

  if (!isDirectory) {
    requireFile(target);
  }

  signal.throwIfAborted();

  const cwd = isDirectory ? target.path : dirname(target.path);
  const folder = displayPath(workspace, cwd);
  const mode = pattern === '' ? ['--files'] : [...MATCH_FLAGS, '--regexp', pattern];
  const scope = [...globFlags(glob, folder), '--glob=!.git', '--', isDirectory ? '.' : basename(target.path)];
  const child = spawn(rgPath, [...COMMON_FLAGS, ...mode, ...scope], {
    cwd,
    env: { HOME: workspace.home, XDG_CONFIG_HOME: workspace.env.XDG_CONFIG_HOME },
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: TIMEOUT_SECONDS * 1000,
  });
  const interrupt = (): void => void child.kill();
  const hits = new Hits(pattern === '' ? 'files' : 'matches');
  let complaint = '';

  signal.addEventListener('abort', interrupt);
  child.stdout.setEncoding('utf8').on('data', (text: string) => hits.add(text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = (complaint + text).slice(0, MAX_COMPLAINT_CHARACTERS);
  });

  const [code] = await once(child, 'close').finally(() => signal.removeEventListener('abort', interrupt));

  if (code === RIPGREP_ERROR && complaint && hits.total === 0) {
    throw new Error(
      `${complaint.trim()}\nMend the pattern or glob. Put \\ before ( [ { . * + ? to match them as text.`,
    );
  }

  const lines = hits.first().map((hit) => lineOf(folder, hit));
  const leftOut = hits.total - lines.length;
  const stopped = signal.aborted ? 'was interrupted' : `was stopped after ${TIMEOUT_SECONDS} s`;

  return {
    isError: code === null,
    text: joinLines(
      ...lines,
      hits.total === 0 && `No ${hits.kind} in ${target.name}. Ignored and binary files are not searched.`,
      leftOut > 0 && `[${leftOut} more ${hits.kind} left out. Narrow the pattern, directory or glob.]`,
      code === RIPGREP_ERROR && '[Some files could not be read.]',
      code === null && `[The search ${stopped}, so this is incomplete. Search a smaller directory.]`,
    ),
  };
}

/** Ripgrep's `--glob` overrides ignore files and a file type does not, but a type knows only file names. */
function globFlags(glob: string | undefined, folder: string): string[] {
  if (glob === undefined) {
    return [];
  }

  const name = glob.replace(/^\*\*\//, '');

  if (!/[/:]|^!/.test(name)) {
    return [`--type-add=${GLOB_TYPE}:${name}`, `--type=${GLOB_TYPE}`];
  }

  const path = glob.replace(/^\.\//, '');
  const fromFolder = path.startsWith(`${folder}/`) ? [path.slice(folder.length)] : [];

  return [path, ...fromFolder].map((each) => `--glob=${each}`);
}

function lineOf(folder: string, { path, line, text }: Hit): string {
  return line === 0 ? join(folder, path) : `${join(folder, path)}:${line}: ${text}`;
}
