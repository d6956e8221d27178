/** Finds an installed server by looking at files. Nothing runs, since the folder may not be trusted. */

import { delimiter, dirname, join, resolve } from 'node:path';
import {
  ancestorsOf,
  expandHome,
  isDirectory,
  isWithin,
  programAt,
  searchFolders,
} from '../../platform/paths.ts';
import { IS_WINDOWS, withSlashes } from '../../platform/windows/names.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Language, Program } from './languages.ts';

const VIRTUAL_ENVIRONMENTS = ['.venv', 'venv'];

export interface Installation {
  language: Language;
  program: Program;
  path: string;
  env: Environment;
}

/** For a file in `folder`. The project's own copy wins over one on `PATH`. */
export function findServer(
  workspace: Workspace,
  language: Language,
  folder: string,
): Installation | undefined {
  const { root, home, env } = workspace;

  if (env.BANANA_FIND_LANGUAGE_SERVERS === 'off' && !language.isConfigured) {
    return undefined;
  }

  const projects = [folder, ...ancestorsOf(folder)].filter((path) => isWithin(root, path));
  const pythonFolders = projects
    .flatMap((project) =>
      VIRTUAL_ENVIRONMENTS.map((name) => join(project, name, IS_WINDOWS ? 'Scripts' : 'bin')),
    )
    .filter(isDirectory);
  const nodeFolders = projects.map((project) => join(project, 'node_modules', '.bin'));
  const [python] = language.name === 'python' ? pythonFolders : [];
  const activated = python && { VIRTUAL_ENV: dirname(python), PATH: [python, env.PATH].join(delimiter) };

  for (const folders of [[...nodeFolders, ...pythonFolders], searchFolders(env)]) {
    for (const program of language.programs) {
      const { command, accepts } = program;
      const candidates = withSlashes(command).includes('/')
        ? [resolve(root, expandHome(command, home))]
        : folders.map((each) => join(each, command));
      const path = candidates.map(programAt).find((candidate) => candidate && (accepts?.(candidate) ?? true));

      if (path) {
        return { language, program, path, env: { ...env, ...activated, ...program.env } };
      }
    }
  }

  return undefined;
}
