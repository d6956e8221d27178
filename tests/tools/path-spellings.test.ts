import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { patch, read, write } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { createProject } from './project.ts';
import { runSteps } from './steps.ts';

const MINUTES = '자료/회의록.md';
const ON_DISK = MINUTES.normalize('NFD');

test('every tool and a mention find the one entry that is equal once normalised', async () => {
  const machine = createMachine({ [ON_DISK]: 'agenda\n', 'Shot at 9.41.07\u202fAM.txt': 'pixels\n' });
  const search = (directory, glob?) => ({ name: 'search_files', args: { directory, pattern: '', glob } });
  const { results, server } = await runSteps(
    machine,
    [
      read(MINUTES),
      patch(MINUTES, 'agenda', 'notes'),
      write(MINUTES, 'minutes\n'),
      write('자료/new.md', 'new\n'),
      { name: 'list_directory', args: { directoryPath: '자료' } },
      { name: 'execute_command', args: { command: 'cat new.md', cwd: '자료' } },
      search('자료', '회의록*'),
      search('.', '*07 AM.txt'),
    ],
    { prompt: 'See @"Shot at 9.41.07 AM.txt"' },
  );

  expect(server.requests[0].raw).toContain('pixels');
  expect(results[0]).toBe('1\tagenda');
  expect(results[4]).toContain('new.md');
  expect(results[5]).toContain('new');
  expect(results.slice(6)).toEqual([ON_DISK, 'Shot at 9.41.07\u202fAM.txt']);
  expect(machine.read(ON_DISK)).toBe('minutes\n');
  expect(readdirSync(machine.project)).toHaveLength(2);
});

test('the exact name wins, several look-alikes are named, and permission is asked for the real path', async () => {
  const { call, prepare, path } = createProject({ 'a\u202fb': 'narrow', 'a\u00a0b': 'fixed', 'l’été': '' });

  expect((await call('read_file', { filepath: 'a\u00a0b' })).text).toBe('1\tfixed');
  expect((await call('write_file', { filepath: 'a b', content: '' })).text).toContain(
    '"a\\u00a0b", "a\\u202fb"',
  );
  expect((await prepare('read_file', { filepath: "l'été" })).effects).toEqual([
    { kind: 'read', path: path('l’été') },
  ]);
});
