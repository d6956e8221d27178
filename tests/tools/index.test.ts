import { expect, test } from 'vitest';
import * as z from 'zod/mini';
import { BUILT_IN_TOOLS, resolveAlias } from '../../src/tools/built-in/index.ts';
import { createProject } from './project.ts';

test.each(['input', 'output'])(
  'the tools describe themselves in plain JSON Schema within 6 KB (%s)',
  (io) => {
    const specs = BUILT_IN_TOOLS.map(({ name, description, schema, unlisted = [] }) => {
      const { $schema, ...parameters } = z.toJSONSchema(schema, { io });

      for (const hidden of unlisted) {
        delete parameters.properties[hidden];
      }

      return { name, description, parameters };
    });
    const { parameters } = specs.find(({ name }) => name === 'read_file');

    expect(Buffer.byteLength(JSON.stringify(specs))).toBeLessThan(6000);
    expect(JSON.stringify(specs)).not.toMatch(/anyOf|\$ref|allOf/);
    expect(parameters.required).toEqual(['filepath']);
    expect(parameters.properties.limit).toEqual({ type: 'integer', description: 'Number of lines' });
  },
);

test('aliases resolve by name and arguments, and other names stay', () => {
  expect(resolveAlias('run_command', {})).toBe('execute_command');
  expect(resolveAlias('update_file', { edits: [] })).toBe('patch_file');
  expect(resolveAlias('update_file', { content: '', edits: null })).toBe('write_file');
  expect(resolveAlias('other', undefined)).toBe('other');
});

test('optional parameters take null and quoted numbers, but no fractions', async () => {
  const { call } = createProject({ 'a.txt': 'one\ntwo\n' });

  expect((await call('read_file', { filepath: 'a.txt', offset: '2', limit: null })).text).toMatch(/^2\ttwo/);
  expect((await call('execute_command', { command: 'ls', cwd: null })).text).toBe('Exit code 0\na.txt');
  expect((await call('read_file', { filepath: 'a.txt', offset: 1.5 })).text).toContain('whole number');
});
