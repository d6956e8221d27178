/** Runs inside the confinement: joins a loopback port to the gate's socket, then starts the agent. */
import { spawn } from 'node:child_process';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [port, socketPath = '', ...args] = process.argv.slice(2);

createServer((agent) => pipeline(agent, connect(socketPath), agent, () => agent.destroy())).listen(
  Number(port),
  '127.0.0.1',
  () => spawn(process.execPath, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1)),
);
