/** What the kernel says is listening. */

import { readProcessFile } from '../../platform/liveness.ts';

const TCP_LISTENER = /^ *\d+: \w+:(\w{4}) \w+:\w{4} 0A /gm;
const TCP_IN_USE = /^TCP6?: inuse (\d+)/gm;
const UNIX_PATH = /^(?:\S+ +){7}(\/.*)$/gm;

function readTable(owner: number | 'self', name: string): string {
  return readProcessFile(owner, `net/${name}`, 'utf8');
}

/** The ports of the TCP servers in the network of a process. */
export function listeningPorts(owner: number | 'self'): Set<number> {
  const rows = (readTable(owner, 'tcp') + readTable(owner, 'tcp6')).matchAll(TCP_LISTENER);

  return new Set([...rows].map(([, port = '']) => Number.parseInt(port, 16)));
}

/** How many TCP sockets are in use, which is far quicker to learn than which they are. */
export function socketCount(owner: number): number {
  const rows = (readTable(owner, 'sockstat') + readTable(owner, 'sockstat6')).matchAll(TCP_IN_USE);

  return [...rows].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** Those of confined commands are not among them, being in another network. */
export function hostSocketPaths(): string[] {
  return [...new Set([...readTable('self', 'unix').matchAll(UNIX_PATH)].flatMap(([, path]) => path ?? []))];
}
