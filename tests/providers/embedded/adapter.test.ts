import { expect, test } from 'vitest';
import { specOf } from '../../../src/agent/system-prompt.ts';
import { callableTools } from '../../../src/providers/embedded/callable-tools.ts';
import { toChatHistory } from '../../../src/providers/embedded/chat-history.ts';
import { EMBEDDED } from '../../../src/providers/embedded/vendor.ts';
import { createTurnReader } from '../../../src/providers/history.ts';
import { createProvider } from '../../../src/providers/vendors/connect.ts';
import { patchFile } from '../../../src/tools/edit/patch-file.ts';
import { temporaryDirectory } from '../../support/machine.ts';
import { ask, assistant, call, result, user } from '../conversation.ts';

const CONNECTION = { vendor: EMBEDDED, baseUrl: '', model: 'maker/Tiny-GGUF' };

function historyOf(messages, spellings = {}) {
  const turns = createTurnReader({ connection: CONNECTION, seesImages: false })(messages);

  return toChatHistory({ system: '', tools: [], turns }, new Map(Object.entries(spellings)));
}

test("another model's calls keep their results and their grouping", () => {
  const history = historyOf([
    user('Go'),
    assistant({ type: 'reasoning', text: 'Hm' }, call('a', '{"path":"1"}'), call('b', '{"broken')),
    result('a', 'first'),
    result('b', 'second'),
    assistant({ type: 'text', text: 'And' }, call('c')),
    result('c', 'third'),
    user('Stop'),
  ]);

  expect(history).toMatchObject([
    { type: 'user', text: 'Go' },
    {
      type: 'model',
      response: [
        { params: { path: '1' }, result: 'first', startsNewChunk: true },
        { params: {}, result: 'second', startsNewChunk: false },
        'And',
        { result: 'third', startsNewChunk: true },
      ],
    },
    { type: 'user', text: 'Stop' },
    { type: 'model', response: [] },
  ]);
});

test("the model's own reply is replayed as it was written", () => {
  const lead = [{ type: 'segment', segmentType: 'thought', text: '', ended: true, raw: 'tags' }, '\n\n'];
  const history = historyOf([user('Go'), assistant(call('a')), result('a')], {
    a: { rawCall: 'as written', lead },
  });

  expect(history.at(-1)).toMatchObject({ response: [...lead, { rawCall: 'as written' }] });
});

const answered = (more: object) => [user('Go'), assistant(call('a')), { ...result('a'), ...more }];

test.each([
  ['at the start', [user('Go')], false],
  ['after a listing', answered({ name: 'list_directory' }), false],
  ['after a read that failed', answered({ name: 'read_file', isError: true }), false],
  ['after a read', answered({ name: 'read_file' }), true],
  [
    'with a file attached',
    [{ role: 'user', content: [...user('Go').content, ...user('a.txt: a').content] }],
    true,
  ],
])('the grammar admits a patch only once a file may have been seen: %s', (_, messages, isAdmitted) => {
  const turns = createTurnReader({ connection: CONNECTION, seesImages: false })(messages);
  const tools = ['patch_file', 'read_file'].map((name) => ({ name, description: '', parameters: {} }));

  expect(callableTools({ system: '', tools, turns })).toEqual(isAdmitted ? tools : tools.slice(1));
});

test('a model that has not been fetched says how to fetch it', async () => {
  const home = temporaryDirectory();
  const providerHost = { home, dataDirectory: home, env: {}, lifetime: new AbortController().signal };

  await expect(ask(createProvider({ ...CONNECTION, providerHost }))).rejects.toThrow(
    'has not been fetched yet. Start Banana with --provider local --model "maker/Tiny-GGUF"',
  );
});

test.each([
  ['Patched.', false],
  ['oldText matches 2 times. Add surrounding lines, or set occurrence (from 1; 0 for all).', true],
])('after %j, whether the grammar admits occurrence is %s', (text, isError) => {
  const tools = [specOf(patchFile)];
  const turns = createTurnReader({ connection: CONNECTION, seesImages: false })([
    user('Go'),
    assistant(call('a')),
    { ...result('a', text), isError },
  ]);

  expect(JSON.stringify(callableTools({ system: '', tools, turns })).includes('"occurrence":')).toBe(isError);
});
