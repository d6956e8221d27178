/** A server for a command to start. It logs each request, as real ones do, and so dies if nobody reads its output. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pidIn } from '../workspace/living.ts';

export const SERVER = `
const { writeFileSync } = require('node:fs');
const server = require('node:http').createServer((request, response) => {
  process.stdout.write('x'.repeat(200_000) + '\\n', (error) => response.end(error ? 'broken' : 'up'));
});
server.listen(0, '127.0.0.1', () => {
  writeFileSync('port', String(server.address().port));
  writeFileSync('pid', process.pid + '\\n');
});`;

export const WAIT_FOR_SERVER = 'until [ -s pid ]; do sleep 0.05; done';

/** Three answers of the server that was started in a folder. It is ended with the test. */
export async function serverAnswers(folder: string) {
  await pidIn(join(folder, 'pid'));

  const url = `http://127.0.0.1:${readFileSync(join(folder, 'port'), 'utf8')}`;
  const ask = async () => (await fetch(url)).text();

  return [await ask(), await ask(), await ask()];
}
