/** The standalone binary's entry. It runs on Bun, and this folder makes up for where that differs from Node. */
import { basename } from 'node:path';
import { main } from '../../main.ts';
import { AS_NODE } from '../../platform/as-node.ts';
import { countUnread } from './output.ts';
import { emitCrashes, printThroughStreams } from './process.ts';

/** How long work that is still under way may go on once the program is done. */
const LINGER_MS = 300;

/** Bun cannot let go of a pipe that is being read, or say which timers and servers a plugin has left open. */
async function exitSoon(outputs: (() => Promise<void>)[]): Promise<void> {
  await Promise.all(outputs.map((whenWritten) => whenWritten()));
  setTimeout(() => process.exit(), LINGER_MS).unref();
}

if (process.env.BANANA_AS_NODE === AS_NODE.BANANA_AS_NODE) {
  void import('./script.ts').then(({ runScript }) => runScript(process.argv.slice(2)));
} else {
  const outputs = [process.stdout, process.stderr].filter(({ isTTY }) => !isTTY).map(countUnread);

  emitCrashes();
  printThroughStreams();
  void main(basename(process.argv0) === 'banya' ? 'banya' : 'banana').then(() => exitSoon(outputs));
}
