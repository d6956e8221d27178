/**
 * Starts the chat against the scripted model server, in a throwaway home and project. No model is involved:
 * the "model" replays a fixed script, which is enough to work on the screen and the pipeline.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type RecordedRequest, type Reply, startModelServer } from '../tests/support/model-server/index.ts';
import { REPAIR_SCRIPT, writeSampleProject } from '../tests/support/sample-project.ts';

const PROGRAM = fileURLToPath(new URL('../dist/banana.js', import.meta.url));
const CHUNK_DELAY_MS = 60;

const USAGE = [
  'This is the **scripted server**, not a model. It knows two things:',
  '- `fix` replays the repair of the sample project.',
  '- `<tool> <JSON arguments>` makes that call, such as `execute_command {"command": "ls"}`.',
].join('\n');

function reply({ messages, toolNames }: RecordedRequest): Reply {
  const start = messages.findLastIndex(({ role }) => role === 'user');
  const request = messages[start]?.text.trim() ?? '';
  const step = messages.slice(start).filter(({ role }) => role === 'assistant').length;
  const name = toolNames.find((tool) => request.startsWith(`${tool} `));

  if (name) {
    return step === 0 ? { calls: [{ name, rawArguments: request.slice(name.length) }] } : { text: 'Called.' };
  }

  return (request === 'fix' && REPAIR_SCRIPT[step]) || { text: USAGE };
}

const home = mkdtempSync(join(tmpdir(), 'banana-dev-'));
const project = join(home, 'project');
const server = await startModelServer((request) => ({ ...reply(request), delayMs: CHUNK_DELAY_MS }));
const { PATH, TERM, LANG, COLORTERM, NO_COLOR } = process.env;

mkdirSync(project);
writeSampleProject(project);

const args = [PROGRAM, '--llm-url', server.url, '--llm-model', 'scripted', ...process.argv.slice(2)];
const env = { PATH, TERM, LANG, COLORTERM, NO_COLOR, HOME: home };
const [code] = await once(spawn(process.execPath, args, { cwd: project, env, stdio: 'inherit' }), 'exit');

await server.close();
rmSync(home, { recursive: true, force: true });
process.exitCode = code ?? 1;
