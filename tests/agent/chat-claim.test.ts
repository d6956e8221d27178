import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { claimChat } from '../../src/agent/log/chat-claim.ts';
import { temporaryDirectory } from '../support/machine.ts';

const onLinux = test.runIf(process.platform === 'linux');

test('a claim holds until it is released, and only on its own chat', () => {
  const directory = temporaryDirectory();
  const release = claimChat(directory, 'a.1');

  expect(claimChat(directory, 'a.1')).toBeUndefined();
  expect(claimChat(directory, 'a')).toBeDefined();
  release?.();
  expect(claimChat(directory, 'a.1')).toBeDefined();
});

test('a mark that names only the id of a living process holds', () => {
  const directory = temporaryDirectory();

  writeFileSync(join(directory, `a.${process.pid}.1`), '');

  expect(claimChat(directory, 'a')).toBeUndefined();
});

onLinux(
  'the claim of an earlier process with the same id, as in a restarted container, does not hold',
  () => {
    const directory = temporaryDirectory();

    claimChat(directory, 'a');

    const [mark] = readdirSync(directory);

    renameSync(join(directory, mark), join(directory, mark.replace(/-\d+$/, '-1')));

    expect(claimChat(directory, 'a')).toBeDefined();
    expect(readdirSync(directory)).toHaveLength(1);
  },
);

onLinux('the claim of a killed process does not hold while its parent has yet to wait for it', async () => {
  const directory = temporaryDirectory();
  const parent = spawn('sh', ['-c', 'sleep 60 & echo $!; exec sleep 60']);

  onTestFinished(() => void parent.kill());

  const pid = Number(String(await once(parent.stdout, 'data')));

  writeFileSync(join(directory, `a.${pid}.1`), '');
  expect(claimChat(directory, 'a')).toBeUndefined();

  // Until it has become `sleep`, the shell might still wait.
  await expect.poll(() => readFileSync(`/proc/${parent.pid}/comm`, 'utf8')).toBe('sleep\n');
  process.kill(pid, 'SIGKILL');

  await expect.poll(() => claimChat(directory, 'a')).toBeDefined();
});
