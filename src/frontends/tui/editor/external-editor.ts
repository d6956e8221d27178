import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Say } from '../../../i18n/language.ts';
import { startProgram } from '../../../platform/programs.ts';
import { systemProgram } from '../../../platform/windows/launch.ts';
import { IS_WINDOWS } from '../../../platform/windows/names.ts';
import type { Environment } from '../../../protocol/host.ts';

const NOT_FOUND = 127;

/** Lets the user change `text` in their own editor, which needs the terminal to itself. */
export async function editElsewhere(text: string, env: Environment, say: Say): Promise<string> {
  const editor = env.VISUAL?.trim() || env.EDITOR?.trim() || (IS_WINDOWS ? 'notepad' : 'vi');
  const directory = await mkdtemp(join(tmpdir(), 'banana-draft-'));
  const path = join(directory, 'message.md');

  try {
    await writeFile(path, text, { mode: 0o600 });

    // Through the shell, as git does it, since the variable may hold arguments: `code --wait`.
    const child = IS_WINDOWS
      ? startProgram(systemProgram(env, 'cmd.exe'), [`/d /s /c "${editor} "${path}""`], {
          env,
          stdio: 'inherit',
          windowsVerbatimArguments: true,
        })
      : startProgram('/bin/sh', ['-c', `${editor} "$1"`, 'sh', path], { env, stdio: 'inherit' });
    const [code] = await once(child, 'exit');

    if (code !== 0) {
      throw new Error(
        code === NOT_FOUND
          ? say('The editor {0} was not found. Set VISUAL or EDITOR to yours.', editor)
          : say('The editor {0} ended with an error, so the draft is unchanged.', editor),
      );
    }

    return new TextDecoder().decode(await readFile(path)).replace(/\r?\n$/, '');
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
