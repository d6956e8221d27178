/** A process that owns a workspace, for tests that kill it or measure it. */
import { join } from 'node:path';
import { createWorkspace } from '../../src/workspace/workspace.ts';

const [root, mode, command] = process.argv.slice(2);
const workspace = createWorkspace({
  root,
  home: root,
  env: process.env,
  scratchDirectory: join(root, 'scratch', 'chat'),
});
const processes = await workspace.processes();
const context = { signal: new AbortController().signal, onOutput() {} };
const run = (line) => processes.run({ ...context, command: line, cwd: root, timeoutMs: 50_000 });

if (mode === 'terminal') {
  await processes.background.startTerminal(command, root);
} else if (mode === 'die-at-spawn') {
  await run('true');
  void run(command);
  setImmediate(() => process.kill(process.pid, 'SIGKILL'));
} else if (mode === 'measure') {
  await run('true');

  const before = process.memoryUsage.rss();

  await run(command);
  console.log(process.resourceUsage().maxRSS * 1024 - before);
  await workspace.close();
} else {
  await run(command);
  console.log('finished');
  process.stdin.resume();
}
