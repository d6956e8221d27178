import { expect, test } from 'vitest';
import { patch, write } from '../../support/calls.ts';
import { fetchUrl, plain, redirect, startSite } from '../../support/site.ts';
import { DONE, openCore } from './open-core.ts';

test("the client's own call fetches a page before any turn, and is asked about a redirect after a cancelled one", async () => {
  const other = await startSite({ '/': plain('The far page.') });
  const site = await startSite({ '/': plain('The near page.'), '/away': redirect(other.url) });
  const { core, server } = await openCore([{ stall: 'before_headers' }], { approve: true });
  const session = { session_id: 'one' };
  const call = async (url: string) =>
    (await core.request('tool.call', { ...session, id: 'c', ...fetchUrl(url) })).result;

  expect(await call(site.url)).toEqual({ result: 'The near page.' });

  await core.request('chat.start', { ...session, message: 'go' });
  await expect.poll(() => server.requests).toHaveLength(1);
  await core.request('chat.cancel', session);
  await expect.poll(() => core.events('done')).toHaveLength(1);

  expect(await call(`${site.url}/away`)).toEqual({ result: expect.stringContaining('The far page.') });
  expect(core.events('approval_needed')).toHaveLength(3);
});

test("the client's own write needs no read first", async () => {
  const { core, machine } = await openCore([], { flags: ['--yolo'], files: { 'a.txt': 'old' } });

  await core.request('tool.call', { id: 'c', ...write('a.txt', 'new') });

  expect(machine.read('a.txt')).toBe('new');
});

test("what a sub-agent changes for the client's own call can be undone", async () => {
  const { core, machine } = await openCore([{ calls: [patch('a.txt', 'old', 'new')] }, DONE], {
    flags: ['--yolo'],
    files: { 'a.txt': 'old' },
  });
  const args = { task: 'Write it.', agentType: 'coder' };

  expect((await core.request('tool.call', { id: 'c', name: 'delegate_task', args })).result).toEqual({
    result: 'Done.',
  });
  expect(machine.read('a.txt')).toBe('new');

  await machine.run(['undo', '--yes']);

  expect(machine.read('a.txt')).toBe('old');
});
