/** Named pipes, which stand in for sockets and for SIGTERM. */
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { succeeded, system } from './system.ts';

const THIS_PROCESS = -1;
const QUERY_TOKEN = 0x8;
const TOKEN_OWNER = 4;
const ROOM_BYTES = 256;
const LIST_REVISION = 2;
const ALL_ACCESS = 0x1f01ff;
const READ_AND_WRITE_RIGHTS = 0x60000;
const OPEN_EXISTING = 3;
const KERNEL_OBJECT = 6;
const ACCESS_LIST = 0x4;

export function pipeAddress(name: string): string {
  return `\\\\.\\pipe\\banana-${name}`;
}

/** An access list with one entry, for the account that owns what this process makes. */
function ownerOnlyList(): Buffer {
  const { OpenProcessToken, GetTokenInformation, InitializeAcl, AddAccessAllowedAce, CloseHandle } = system();
  const [token, owner, list] = [Buffer.alloc(8), Buffer.alloc(ROOM_BYTES), Buffer.alloc(ROOM_BYTES)];

  succeeded(OpenProcessToken(THIS_PROCESS, QUERY_TOKEN, token), 'name the user');

  const isRead = GetTokenInformation(token.readBigInt64LE(), TOKEN_OWNER, owner, ROOM_BYTES, Buffer.alloc(4));

  CloseHandle(token.readBigInt64LE());
  succeeded(isRead, 'name the user');
  succeeded(InitializeAcl(list, ROOM_BYTES, LIST_REVISION), 'make an access list');
  succeeded(AddAccessAllowedAce(list, LIST_REVISION, ALL_ACCESS, owner.readBigInt64LE()), 'grant access');

  return list;
}

/** By default every account may open a pipe to read. Its listener sees this as a client that says nothing. */
export function keepToOwner(address: string): void {
  const { CreateFileW, SetSecurityInfo, CloseHandle } = system();
  const list = ownerOnlyList();
  const pipe = succeeded(
    CreateFileW(address, READ_AND_WRITE_RIGHTS, 0, null, OPEN_EXISTING, 0, null),
    `open ${address}`,
  );
  const failure = SetSecurityInfo(pipe, KERNEL_OBJECT, ACCESS_LIST, null, null, list, null);

  CloseHandle(pipe);

  if (failure !== 0) {
    throw new Error(`Windows could not keep ${address} to its owner (error ${failure}).`);
  }
}

function stopAddress(pid: number, birth: string): string {
  return pipeAddress(`stop-${pid}-${birth}`);
}

/** On Windows a signal from another process kills outright. So a word on this pipe is taken for SIGTERM. */
export function hearStopRequests(birth: string): void {
  const address = stopAddress(process.pid, birth);
  const server = createServer((socket) => {
    socket.unref().on('error', () => socket.destroy());
    socket.once('data', () => process.emit('SIGTERM', 'SIGTERM') || process.kill(process.pid));
  });

  // Without the pipe, the process is killed in the end.
  once(server.unref().listen(address), 'listening')
    .then(() => keepToOwner(address))
    .catch(() => server.close());
}

export function requestStop(pid: number, birth: string): void {
  connect(stopAddress(pid, birth))
    .on('error', () => {})
    .end('stop\n')
    .unref();
}
