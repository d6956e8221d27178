import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { createProtectedPaths } from '../../src/workspace/bounds/protected-paths.ts';
import { createMachine } from '../support/machine.ts';

function coveredAmong(names: string[], extra: string[] = [], machine = createMachine()) {
  const { project: root, home, configDirectory } = machine;
  const { covers } = createProtectedPaths({ root, home, configDirectory, extra });

  return names.filter((name) => covers(resolve(root, name.replace('~', home))));
}

test('env files, private keys, credentials and our own settings and chats are protected', () => {
  const secrets = [
    ...['.env', 'api/.env.production', '.ENV', 'prod.env', 'deploy/id_ed25519', 'tls/server.key', 'a.pem'],
    ...['~/.ssh/config', '~/.aws/credentials', '~/.npmrc', '~/.codex/auth.json', '~/.config/banya/keys.json'],
    ...['~/.config/banana-code/credentials.json', '~/.config/banana-code/chats/a.jsonl'],
    '.banana/settings.local.json',
  ];

  expect(coveredAmong(secrets)).toEqual(secrets);
});

test('templates, public keys, skills and a virtual environment named .env are not', () => {
  expect(
    coveredAmong([
      ...['.env.example', 'id_rsa.pub', 'certifi/cacert.pem', 'src/env.ts', '.env/bin/python', '~/.sshd'],
      '~/.config/banana-code/skills/a/SKILL.md',
    ]),
  ).toEqual([]);
});

test("the user's entries may be names, paths or globs, and cover what is below them", () => {
  const extra = ['vault/', './ops/prod', '~/notes', '*.{tfstate,tfvars}', 'config/*/secret.*'];
  const secrets = ['a/vault/x', 'ops/prod/x', '~/notes/x', 'a/b.tfvars', 'config/eu/secret.yml'];
  const others = ['vaults/x', 'ops/production', 'b.tf', 'config/secret.yml', 'a/ops/prod'];

  expect(coveredAmong([...secrets, ...others], extra)).toEqual(secrets);
});

test('the file that .env links to is protected under its own name', () => {
  const machine = createMachine({ 'settings/dev': 'KEY=1' });

  symlinkSync('settings/dev', join(machine.project, '.env'));

  expect(coveredAmong(['settings/dev', 'settings/other'], [], machine)).toEqual(['settings/dev']);
});
