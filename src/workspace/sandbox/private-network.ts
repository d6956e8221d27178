import { Server, Socket } from 'node:net';
import { AS_NODE } from '../../platform/as-node.ts';
import { type Child, startProgram } from '../../platform/programs.ts';

const START_TIMEOUT_MS = 20_000;

/** A socket stays in the network where it was made, so this makes them on request and hands them over. */
const HELPER_SCRIPT = `
const net = require('node:net');

process.on('disconnect', () => process.exit());
process.on('message', ({ id, action, host, port }) => {
  const handOver = () => process.send({ id }, made, () => action === 'listen' && made.close());
  const made =
    action === 'listen' ? net.createServer().listen(port, host, handOver) : net.connect(port, host, handOver).pause();

  made.on('error', () => process.send({ id }));
});
process.send({ pid: process.pid });
`;

export interface Endpoint {
  host: string;
  port: number;
}

/** A network with nothing but loopback, which all the confined commands of a workspace share. */
export class PrivateNetwork {
  private readonly waiting = new Map<number, (handle: unknown) => void>();
  private requests = 0;

  private constructor(
    private readonly helper: Child,
    /** Of a process in the network. */
    readonly pid: number,
  ) {
    helper.on('message', ({ id }: { id: number }, handle) => {
      this.waiting.get(id)?.(handle);
      this.waiting.delete(id);
    });
    helper.once('disconnect', () => {
      for (const answer of this.waiting.values()) {
        answer(undefined);
      }
    });
  }

  /** The helper ends when its channel to us closes, so it cannot outlive this process. */
  static open(bwrap: string): Promise<PrivateNetwork> {
    const isolation = ['--unshare-user', '--unshare-net', '--die-with-parent', '--dev-bind', '/', '/'];
    const helper = startProgram(bwrap, [...isolation, process.execPath, '-e', HELPER_SCRIPT], {
      cwd: '/',
      env: AS_NODE,
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    const timer = setTimeout(() => helper.kill('SIGKILL'), START_TIMEOUT_MS);
    let complaint = '';

    helper.stderr?.on('data', (text) => {
      complaint += text;
    });

    return new Promise<PrivateNetwork>((resolve, reject) => {
      helper.on('error', reject);
      helper.once('close', () => reject(new Error(complaint.trim() || 'bubblewrap did not start')));
      helper.once('message', ({ pid }: { pid: number }) => {
        helper.stderr?.destroy();
        resolve(new PrivateNetwork(helper, pid));
      });
    }).finally(() => clearTimeout(timer));
  }

  get isOpen(): boolean {
    return this.helper.connected;
  }

  async listen(endpoint: Endpoint): Promise<Server | undefined> {
    const handle = await this.request('listen', endpoint);

    return handle instanceof Server ? handle : undefined;
  }

  async connect(endpoint: Endpoint): Promise<Socket | undefined> {
    const handle = await this.request('connect', endpoint);

    return handle instanceof Socket ? handle : undefined;
  }

  close(): void {
    this.helper.kill('SIGKILL');
  }

  private request(action: 'listen' | 'connect', { host, port }: Endpoint): Promise<unknown> {
    return new Promise((resolve) => {
      const id = ++this.requests;

      this.waiting.set(id, resolve);
      this.helper.send({ id, action, host, port }, (error) => error && resolve(undefined));
    });
  }
}
