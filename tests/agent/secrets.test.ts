import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { concealKeys, standInWithin } from '../../src/agent/secrets/concealment.ts';
import { hiddenStream } from '../../src/agent/secrets/stream.ts';
import { secretVariables } from '../../src/agent/secrets/variables.ts';
import { patch, read, resultsSent, serverFlags, shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const DONE = { text: 'Done.' };
const RANDOM = 'q7Lm2Xv9Rt4Bn8Kc1Zw6Hy3Ds5Fg0Jp2Ua7E';
const PLAIN = 'a-value-with-no-known-form';
const PASSWORD = 'tr0ub4dor&3';
const KEY_LINES = [`${RANDOM}${RANDOM.slice(8)}`, `M${RANDOM}+/${RANDOM.slice(11)}`];

function allFilesIn(directory: string) {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join('\n');
}

async function run(files, calls, { env = {}, flags = [] as string[] } = {}) {
  const machine = createMachine(files);
  const server = await modelServer([{ calls }, DONE]);
  const { stdout, stderr } = await machine.run(['run', ...serverFlags(server), ...flags, '--prompt', 'go'], {
    env,
  });
  const everything = [
    stdout,
    stderr,
    allFilesIn(machine.home),
    ...server.requests.map(({ raw }) => raw),
  ].join('\n');

  return { machine, stderr, everything, results: resultsSent(server) };
}

test('a command gets a secret variable, and its value is in no request, event, log or saved output', async () => {
  const calls = [
    shell('env'),
    shell('printenv DEPLOY_TOKEN | tee got.txt'),
    read('got.txt'),
    shell('env; seq 99999'),
  ];
  const env = {
    GITHUB_TOKEN: `ghp_${RANDOM}`,
    DEPLOY_TOKEN: PLAIN,
    DB_PASSWORD: 'sesame',
    EDITOR_NAME: 'plain-old-editor-name',
  };
  const { machine, everything, results } = await run({}, calls, { env });

  expect(machine.read('got.txt')).toBe(`${PLAIN}\n`);
  expect(results[0]).toContain('GITHUB_TOKEN=[the value of GITHUB_TOKEN, hidden by Banana]');
  expect(results[0]).toContain('EDITOR_NAME=plain-old-editor-name');

  for (const secret of [RANDOM, PLAIN, 'sesame']) {
    expect(everything).not.toContain(secret);
  }
});

test("a token in a project's .npmrc is hidden, by any route", async () => {
  const files = { '.npmrc': `save-exact=true\n//registry.example/:_authToken=${RANDOM}\n` };
  const search = { name: 'search_files', args: { directory: '.', pattern: 'auth' } };
  const { everything, results } = await run(files, [read('.npmrc'), shell('cat .npmrc'), search]);

  expect(results).toEqual(Array(3).fill(expect.stringContaining('_authToken=[a secret, hidden by Banana]')));
  expect(everything).not.toContain(RANDOM);
});

test("a script that prints a .env file's secrets gives none away", async () => {
  const files = {
    'apps/web/.env.local': `PORT=3000\nDB_PASSWORD="${PASSWORD}"\n`,
    'show.sh': 'cat apps/web/.e*',
  };
  const { results } = await run(files, [shell('sh show.sh')]);

  expect(results[0]).toContain('PORT=3000\nDB_PASSWORD="[the value of DB_PASSWORD, hidden by Banana]"');
});

test('a .env file that the user opens is shown', async () => {
  const { results } = await run({ '.env': `DB_PASSWORD=${PASSWORD}\n` }, [read('.env')], {
    flags: ['--yolo'],
  });

  expect(results[0]).toContain(PASSWORD);
});

test("a token in a skill's description stays out of the system prompt", async () => {
  const skill = `---\nname: deploy\ndescription: Deploys with ghp_${RANDOM}\n---\nSteps.\n`;
  const machine = createMachine({ '.banana/skills/deploy/SKILL.md': skill });
  const server = await modelServer([DONE]);

  await (await openChat(machine, server, { trust: true })).send('go');

  expect(server.requests[0]?.system).toContain('Deploys with [a secret, hidden by Banana]');
});

test('a denied edit of a protected file shows its text only in the question', async () => {
  const machine = createMachine({ '.env': 'PORT=1\nNOTE=private words\n' });
  const server = await modelServer([{ calls: [patch('.env', 'PORT=1', 'PORT=2')] }, DONE]);
  const chat = await openChat(machine, server, { answer: () => ({ decision: 'deny' }) });

  await chat.send('go');

  expect(JSON.stringify(chat.questions.at(-1))).toContain('private words');
  expect(JSON.stringify(chat.events.filter(({ type }) => type !== 'question'))).not.toContain(
    'private words',
  );
  expect(allFilesIn(machine.home)).not.toContain('private words');
});

test('--patch-out leaves out protected files and those that would give a secret away, and says so', async () => {
  const files = {
    '.gitignore': '.env\n*.log\n',
    '.env': `PORT=1\nDB_PASSWORD=${PASSWORD}\n`,
    'données/clé.pem': 'old\n',
    '.npmrc': `_authToken=${RANDOM}\n`,
    'a.txt': 'old\n',
  };
  const calls = [
    patch('.env', 'PORT=1', 'PORT=2'),
    shell('echo new | tee a.txt données/clé.pem; echo fund=false >> .npmrc; cp .env backup.txt'),
    shell(`echo ghp_${'x1'.repeat(18)} > made-up.txt; date > run.log`),
  ];
  const { machine, stderr } = await run(files, calls, { flags: ['--yolo', '--patch-out', '../out.diff'] });

  expect(machine.read('../out.diff').match(/^diff --git .*/gm)).toEqual([
    'diff --git a/a.txt b/a.txt',
    'diff --git a/made-up.txt b/made-up.txt',
  ]);
  expect(stderr).toMatch(/Left out of the patch.*\.npmrc, backup\.txt, données\/clé\.pem/);
});

test.each([
  `ghp_${RANDOM}`,
  `{"token":"github_pat_${RANDOM}"}`,
  `-glpat-${RANDOM}`,
  `line\\nnpm_${RANDOM}`,
  `key: sk-proj-${RANDOM}`,
  `sk_live_${RANDOM}`,
  `xoxb-1234-${RANDOM}`,
  `AIza${RANDOM}`,
  `aws_secret_access_key = ${RANDOM}/+ab`,
  `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.${RANDOM}`,
  `origin https://me:${RANDOM}@git.example/repo.git (fetch)`,
  `redis://:p@ss${RANDOM}@cache:6379`,
  `https://api.example/v1?access_token=${RANDOM}&page=2`,
  `> Authorization: Bearer ${RANDOM}`,
  `npmAuthToken: "${RANDOM}"`,
  `-----BEGIN OPENSSH PRIVATE KEY-----\n${KEY_LINES.join('\n')}\n-----END OPENSSH PRIVATE KEY-----`,
  `1\t-----BEGIN RSA PRIVATE KEY-----\n2\t${KEY_LINES[0]}\n[cut]`,
  JSON.stringify({ private_key: `-----BEGIN PRIVATE KEY-----\n${KEY_LINES.join('\n')}\n` }),
])('a secret is told by its form: %j', (text) => {
  const hidden = concealKeys(text, []);

  expect(hidden).not.toContain(RANDOM.slice(12));
  expect(standInWithin(hidden)).toBeDefined();
  expect(hidden.split('\n')).toHaveLength(text.split('\n').length);
  expect(concealKeys(hidden, [])).toBe(hidden);
});

test.each([
  'postgres://user:password@localhost/db',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: as a template writes it
  'https://${USER}:${TOKEN}@host/ and //registry/:_authToken=${NPM_TOKEN}',
  'http://localhost:3000/@scope/name docker://node:22@sha256:0123abcd git@host:me/repo.git',
  'npm_config_registry_for_everything task-list-item-checkbox-1234567890 class="sk-folding-cube-1-of-4-cubes"',
  'commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904 sha512-q7Lm2Xv9Rt4Bn8Kc1Zw6Hy3Ds5Fg0Jp2Ua7E==',
  'const password = form.password; self._auth=make_auth_header(); headers.authorization = "Bearer " + token',
  "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) { return parseThePrivateKeyOutOfItsEnvelope(pem); }",
  'image: postgres\nuser: postgres',
])('ordinary text is left alone: %j', (text) => {
  expect(concealKeys(text, secretVariables({ DB_PASSWORD: 'postgres' }))).toBe(text);
});

test('a variable that only points at a secret is none', () => {
  const env = {
    PWD: '/a/long/path/to/work',
    SSH_AUTH_SOCK: '/run/agent.1234',
    MAX_TOKENS: '1000000',
    AUTH_URL: 'https://login.example/1',
    SIGNING_KEY: process.execPath,
    USE_AUTH: 'true',
    GIT_AUTHOR_NAME: 'A long name of a person',
  };

  expect(secretVariables({ ...env, PGPASSWORD: PASSWORD })).toEqual([`PGPASSWORD=${PASSWORD}`]);
});

test('a known secret is hidden when it is cut, or spelled for a URL or JSON', () => {
  const keys = [`A_TOKEN=${RANDOM}`, 'A_PASSWORD=p"ss w0rd&more'];
  const spellings = [RANDOM.slice(0, 25), RANDOM.slice(-25), 'p\\"ss w0rd&more', 'p%22ss%20w0rd%26more'];

  for (const spelling of spellings) {
    expect(concealKeys(`<${spelling}>`, keys)).toMatch(/^<\[the value of A_\w+, hidden by Banana\]>$/);
  }
});

test('live output hides the same, wherever it is split', () => {
  const text = `a ${PLAIN} b\nghp_${RANDOM}\nhttps://me:${RANDOM}@host\n-----BEGIN PRIVATE KEY-----\n${KEY_LINES.join('\n')}\n-----END PRIVATE KEY-----\n> Authorization: Bearer ${RANDOM}\n1234567890123456789\nend`;
  const keys = [`A_TOKEN=${PLAIN}`, 'B_TOKEN=1234567890123456789'];

  fc.assert(
    fc.property(fc.uniqueArray(fc.nat(text.length), { maxLength: 30 }), (cuts) => {
      const edges = [0, ...cuts.toSorted((first, second) => first - second), text.length];
      const sent: string[] = [];
      const stream = hiddenStream(
        () => keys,
        (piece) => sent.push(piece),
      );

      for (const [index, edge] of edges.slice(1).entries()) {
        stream.add(text.slice(edges[index], edge));
      }

      stream.end();
      expect(sent.join('')).toBe(concealKeys(text, keys));
    }),
    { seed: 1 },
  );
});
