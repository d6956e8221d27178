/** A throwaway project whose tools are called as the pipeline calls them. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { messageOf } from '../../src/protocol/errors.ts';
import { BUILT_IN_TOOLS } from '../../src/tools/built-in/index.ts';
import { createProtectedPaths } from '../../src/workspace/bounds/protected-paths.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { createMachine } from '../support/machine.ts';

export function createProject(files: Record<string, string | Uint8Array> = {}, env = {}, settings = {}) {
  const machine = createMachine(files);
  const { protectedPaths: extra = [], root = '.', ...sandbox } = settings;
  const place = { root: join(machine.project, root), home: machine.home };
  const dataDirectory = join(machine.home, 'data');
  const workspace = createWorkspace({
    ...place,
    env: { ...machine.env, ...env },
    scratchDirectory: join(dataDirectory, 'output', 'chat'),
    protectedPaths: createProtectedPaths({ ...machine, ...place, extra }),
    sandbox: {
      allowedHosts: [],
      writablePaths: [],
      ownDirectories: [machine.configDirectory, dataDirectory],
      ...sandbox,
    },
  });
  const seenFiles = new Map<string, string>();
  const failure = (error) => ({ text: messageOf(error), isError: true });

  onTestFinished(() => workspace.close());

  async function prepare(name: string, args: object) {
    const tool = BUILT_IN_TOOLS.find((each) => each.name === name);
    const prepared = await tool.prepare(tool.schema.parse(args), { workspace, seenFiles });

    async function run({
      signal = new AbortController().signal,
      onOutput = () => {},
      confinement = 'none',
    } = {}) {
      const output = await prepared.run({ signal, onOutput, confinement }).catch(failure);

      if (output.seen) {
        seenFiles.set(output.seen.path, output.seen.hash);
      }

      return { ...output, isError: output.isError ?? false };
    }

    return { ...prepared, run };
  }

  return {
    ...machine,
    workspace,
    prepare,
    call: (name: string, args: object, context?) =>
      prepare(name, args).then(({ run }) => run(context), failure),
    path: (name: string) => join(machine.project, name),
    bytes: (name: string) => readFileSync(join(machine.project, name)),
  };
}
