import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patch, read, shell, write } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { createProject } from './project.ts';
import { runSteps } from './steps.ts';

const inEucKr = (hex: string) =>
  Buffer.concat([Buffer.from('// '), Buffer.from(hex, 'hex'), Buffer.from('\r\nint fee;\r\n')]);
/** 수수료 and 요금. */
const [FEE, CHARGE] = [inEucKr('bcf6bcf6b7e1'), inEucKr('bfe4b1dd')];
const as = (encoding: string, { name, args }) => ({ name, args: { ...args, encoding } });

test('a file in EUC-KR is read, searched, patched and replaced in that encoding', async () => {
  const machine = createMachine({ 'Fee.java': FEE, 'Copy.java': FEE });
  const { results } = await runSteps(machine, [
    read('Fee.java'),
    shell("cat > Fee.java <<'EOF'\nint fee;\nEOF"),
    [as('euc-kr', read('Fee.java')), as('EUC-KR', read('Copy.java'))],
    as('cp949', { name: 'search_files', args: { directory: 'Fee.java', pattern: '수수료' } }),
    as('euc-kr', patch('Fee.java', '수수료', '요금')),
    as('euc-kr', write('Copy.java', '// 요금\nint fee;\n')),
  ]);

  expect(results[0]).toMatch(/not UTF-8.*encoding: "euc-kr"/);
  expect(results[1]).toContain('is not UTF-8');
  expect(results[2]).toBe('1\t// 수수료\n2\tint fee;');
  expect(results[4]).toBe('Fee.java:1: // 수수료');
  expect(readFileSync(join(machine.project, 'Fee.java'))).toEqual(CHARGE);
  expect(readFileSync(join(machine.project, 'Copy.java'))).toEqual(CHARGE);
});

test.each([
  ['euc-kr', '😀', 'euc-kr has no "😀"'],
  ['klingon', 'x', 'no encoding named "klingon"'],
  ['utf-32le', 'x', 'is not utf-32le text'],
])('a patch as %s that cannot be made exactly changes nothing', async (encoding, newText, message) => {
  const { call, bytes } = createProject({ a: FEE });

  expect((await call('patch_file', as(encoding, patch('a', 'fee', newText)).args)).text).toContain(message);
  expect(bytes('a')).toEqual(FEE);
});

test('a character with two spellings is never respelled', async () => {
  const text = Buffer.from('87900a61', 'hex');
  const { call, bytes } = createProject({ a: text });

  expect((await call('patch_file', as('shift_jis', patch('a', 'a', 'b')).args)).text).toContain(
    'outside the edits',
  );
  expect(bytes('a')).toEqual(text);
});

test('UTF-16 keeps its byte order mark, and the refusal without an encoding names the one to give', async () => {
  const { call, bytes } = createProject({ a: Buffer.from('\ufeffcafé\r\n', 'utf16le') });

  expect((await call('read_file', { filepath: 'a' })).text).toContain('encoding "utf-16le"');
  expect((await call('read_file', { filepath: 'a', encoding: 'utf-16le' })).text).toBe('1\tcafé');
  await call('patch_file', as('utf-16le', patch('a', 'café', 'thé')).args);
  expect(bytes('a')).toEqual(Buffer.from('\ufeffthé\r\n', 'utf16le'));
});
