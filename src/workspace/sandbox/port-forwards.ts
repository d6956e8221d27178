import { connect, createServer, type Server, type Socket } from 'node:net';
import { splice } from '../../platform/forwarding.ts';
import { systemCodeOf } from '../../protocol/errors.ts';
import type { Endpoint, PrivateNetwork } from './private-network.ts';
import { listeningPorts, socketCount } from './sockets.ts';

const CHECK_INTERVAL_MS = 500;
const MAX_FORWARDS = 100;
const LOOPBACKS = ['127.0.0.1', '::1'];

/** Gives each server in the private network the same port on the machine's own loopback. */
export class PortForwards {
  /** Ports that could not be had outside. They are tried again at each check. */
  readonly taken = new Set<number>();
  private readonly forwards = new Map<number, Server[]>();
  /** Our own servers inside, which lead out. */
  private readonly exits: Server[] = [];
  private readonly exitPorts = new Set<number>();
  private readonly timer = setInterval(() => void this.refresh(), CHECK_INTERVAL_MS).unref();
  private checking: Promise<void> = Promise.resolve();
  private socketsAtCheck = 0;
  private isClosed = false;

  constructor(private readonly network: PrivateNetwork) {}

  /** Whether the port leads to the same server inside and out. */
  connects(port: number): boolean {
    return this.forwards.has(port) || this.exitPorts.has(port);
  }

  /** Whether the machine's port leads to a server inside. */
  async leadsInside(port: number): Promise<boolean> {
    await (this.forwards.has(port) ? this.release() : this.refresh());

    return this.forwards.has(port);
  }

  /** Listens inside, and resolves to the port. */
  async openExit(endpoint: Endpoint, onConnection: (socket: Socket) => void): Promise<number | undefined> {
    const server = await this.network.listen(endpoint);
    const address = server?.address();

    if (!server || !address || typeof address === 'string') {
      return undefined;
    }

    this.exits.push(server.on('connection', onConnection).on('error', () => {}));
    this.exitPorts.add(address.port);

    return address.port;
  }

  /** Lets confined commands reach one port of the machine's own loopback. */
  async admit(port: number): Promise<void> {
    for (const host of LOOPBACKS) {
      await this.openExit({ host, port }, (socket) =>
        splice(socket, connect({ host: 'localhost', port, autoSelectFamily: true })),
      );
    }
  }

  refresh(): Promise<void> {
    this.checking = this.checking.then(() => this.check());

    return this.checking;
  }

  /** Frees the ports of servers that have stopped, at no cost when none has. */
  async release(): Promise<void> {
    if (this.forwards.size > 0 && socketCount(this.network.pid) !== this.socketsAtCheck) {
      await this.refresh();
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.timer);
    closeAll(this.exits);
    await this.refresh();
  }

  private portsInside(): Set<number> {
    if (this.isClosed || !this.network.isOpen) {
      return new Set();
    }

    this.socketsAtCheck = socketCount(this.network.pid);

    return this.socketsAtCheck === this.exits.length ? new Set() : listeningPorts(this.network.pid);
  }

  private async check(): Promise<void> {
    const ports = this.portsInside();

    this.taken.clear();

    for (const [port, servers] of this.forwards) {
      if (!ports.has(port)) {
        closeAll(servers);
        this.forwards.delete(port);
      }
    }

    for (const port of ports) {
      if (!this.forwards.has(port) && !this.exitPorts.has(port) && this.forwards.size < MAX_FORWARDS) {
        await this.forward(port);
      }
    }
  }

  /** Both addresses or neither: a browser may take `localhost` for either, and must not find a stranger. */
  private async forward(port: number): Promise<void> {
    const servers: Server[] = [];

    for (const host of LOOPBACKS) {
      const server = createServer({ allowHalfOpen: true }, (socket) => void this.connectInside(socket, port));
      const failure = await new Promise((resolve) =>
        server.on('error', resolve).listen(port, host, () => resolve(undefined)),
      );

      servers.push(server);

      if (failure && (host !== '::1' || systemCodeOf(failure) === 'EADDRINUSE')) {
        closeAll(servers);
        this.taken.add(port);

        return;
      }
    }

    this.forwards.set(port, servers);
  }

  private async connectInside(socket: Socket, port: number): Promise<void> {
    socket.on('error', () => {});

    for (const host of LOOPBACKS) {
      const inside = await this.network.connect({ host, port });

      if (inside) {
        splice(socket.setNoDelay(), inside.setNoDelay());

        return;
      }
    }

    socket.destroy();
  }
}

function closeAll(servers: Server[]): void {
  for (const server of servers) {
    server.close();
  }
}
