import { expect, test } from 'vitest';
import { patch, read, write } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { createProject } from './project.ts';
import { runSteps } from './steps.ts';

const PLOT =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const code = (source, outputs = []) => ({
  cell_type: 'code',
  execution_count: 1,
  metadata: {},
  outputs,
  source,
});
const CELLS = [
  { cell_type: 'markdown', metadata: {}, source: ['# Sales\n', 'café'] },
  code(
    ['name = "a"\n', 'plot(name)'],
    [
      { output_type: 'stream', name: 'stdout', text: ['42 rows\n'] },
      { output_type: 'display_data', data: { 'image/png': `${PLOT}\n`, 'text/plain': ['<Figure>'] } },
    ],
  ),
  code('1 / 0', [
    { output_type: 'error', ename: 'E', evalue: 'v', traceback: ['\x1b[31mZeroDivisionError\x1b[0m'] },
  ]),
  code([]),
];
// Python writes `1.0` and may escape, neither of which survives JSON.parse and JSON.stringify.
const notebookOf = (cells, indent = 1) =>
  `${JSON.stringify({ cells, metadata: { scale: 7 }, nbformat: 4, nbformat_minor: 5 }, null, indent)}\n`
    .replace(/("scale": ?)7/, '$11.0')
    .replace('é', '\\u00e9');
const NOTEBOOK = notebookOf(CELLS);
const edit = (oldText, newText) => patch('n.ipynb', oldText, newText).args;

test('a notebook is read as cells, outputs and images, and a source is patched as shown', async () => {
  const machine = createMachine({ 'n.ipynb': NOTEBOOK });
  const { results, server } = await runSteps(machine, [
    read('n.ipynb'),
    write('n.ipynb', notebookOf([code(['x'])])),
    patch('n.ipynb', 'name = "a"\nplot(name)', 'name = "b"\nplot(name)'),
  ]);

  expect(results[0]).toContain(
    '[cell 2: code]\nname = "a"\nplot(name)\n[output]\n42 rows\n<Figure>\n[image 1, attached]',
  );
  expect(results[0]).toContain('[output]\nZeroDivisionError\n');
  expect(results[0]).not.toContain(PLOT);
  expect(server.requests[1].raw).toContain(`data:image/png;base64,${PLOT}`);
  expect(results[1]).toContain('change its cells with patch_file');
  expect(results[2]).toContain('cell 2');
  expect(machine.read('n.ipynb')).toBe(NOTEBOOK.replace('\\"a\\"', '\\"b\\"'));
});

test('a mention attaches the cells', async () => {
  const { server } = await runSteps(createMachine({ 'n.ipynb': NOTEBOOK }), [], { prompt: 'See @n.ipynb' });

  expect(server.requests[0].raw).toContain('[cell 1: markdown]');
});

test.each([
  ['as Jupyter saves it', (cells) => notebookOf(cells)],
  ['on one line', (cells) => notebookOf(cells, 0)],
  ['with a BOM and CRLF', (cells) => `\ufeff${notebookOf(cells, 2).replaceAll('\n', '\r\n')}`],
])('only the sources change in a notebook %s', async (_, save) => {
  const { call, read } = createProject({ 'n.ipynb': save(CELLS) });

  await call('patch_file', edit('# Sales', '# Costs\n'));
  await call('patch_file', edit('1 / 0', '1 / 1\n2'));
  await call('patch_file', edit('[cell 4: code]\n', '[cell 4: code]\nlast()'));
  expect(read('n.ipynb')).toBe(
    save([
      { ...CELLS[0], source: ['# Costs\n', '\n', 'café'] },
      CELLS[1],
      { ...CELLS[2], source: '1 / 1\n2' },
      code(['last()']),
    ]),
  );
});

test('a heading adds a cell, and deleting one removes its cell', async () => {
  const { call, read } = createProject({ 'n.ipynb': NOTEBOOK });

  await call('patch_file', edit('[cell 3: code]\n1 / 0\n', ''));
  expect(read('n.ipynb')).toBe(notebookOf(CELLS.toSpliced(2, 1)));
  expect((await call('patch_file', edit('café', 'café\n[cell new: code]\nimport os'))).text).toContain(
    'cell 2',
  );

  const { id } = JSON.parse(read('n.ipynb')).cells[1];
  const added = {
    cell_type: 'code',
    execution_count: null,
    id,
    metadata: {},
    outputs: [],
    source: ['import os'],
  };

  expect(id).toMatch(/^\w{8}$/);
  expect(read('n.ipynb')).toBe(notebookOf([CELLS[0], added, CELLS[1], CELLS[3]]));
});

test.each([
  ['patch_file', edit('name', 'x'), 'matches 2 times'],
  ['patch_file', edit('42 rows', 'x'), 'not found'],
  ['patch_file', edit('[cell 2: code]', '[cell 9: code]'), 'not a heading to write'],
  ['patch_file', edit('"nbformat": 4,', '"nbformat": 4'), 'no longer be a notebook'],
  ['write_file', { filepath: 'n.ipynb', content: '[cell 1: code]\nx' }, 'no longer be a notebook'],
])('%s leaves a notebook whole when given %j', async (name, args, message) => {
  const { call, read } = createProject({ 'n.ipynb': NOTEBOOK });

  expect((await call(name, args)).text).toContain(message);
  expect(read('n.ipynb')).toBe(NOTEBOOK);
});

test('cells come by pages, and the JSON is there for who asks or when it is broken', async () => {
  const { call } = createProject({ 'n.ipynb': NOTEBOOK, 'bad.ipynb': `<<<<<<< HEAD\n${NOTEBOOK}` });
  const text = async (args) => (await call('read_file', { filepath: 'n.ipynb', ...args })).text;

  expect(await text({ offset: 3, limit: 1 })).toMatch(
    /^\[cell 3: code\].*Cells 3-3 of 4. Continue with offset 4/s,
  );
  expect(await text({ offset: 5 })).toContain('only 4 cells');
  expect(await text({ encoding: 'utf-8' })).toContain('2\t "cells": [');
  expect(await text({ filepath: 'bad.ipynb' })).toContain('1\t<<<<<<< HEAD');
});
