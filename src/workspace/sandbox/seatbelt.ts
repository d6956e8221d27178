/** The sandbox on macOS. */
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import {
  type Access,
  type Backend,
  type BackendOptions,
  type Layout,
  pinnedDirectories,
  rulesOutsideIn,
  type Wrapper,
} from './layout.ts';

const SHELL = '/bin/bash';
const SEATBELT = '/usr/bin/sandbox-exec';
const LAUNCH_SCRIPT =
  'for open in $(/bin/ls /dev/fd); do ((open > 2)) && eval "exec $open>&-"; done; exec "$@"';

/** Users and groups, logging, and the checking of certificates. None starts a program. */
const SERVICES = [
  ...['system.opendirectoryd.libinfo', 'system.opendirectoryd.membership', 'bsd.dirhelper'],
  ...['logd', 'system.logger', 'system.notification_center', 'trustd.agent', 'FSEvents'],
];

const BASE_PROFILE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read ipc-posix-shm ipc-posix-sem pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup ${SERVICES.map((name) => `(global-name "com.apple.${name}")`).join(' ')})
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow file-read*)
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|stdout|stderr|dtracehelper|fd/[0-9]+)$"))
(allow file-write* file-ioctl (regex #"^/dev/ttys[0-9]+$"))`;

const VERDICTS: Record<Access, string[]> = {
  write: ['allow file-read* file-write*'],
  read: ['allow file-read*', 'deny file-write*'],
  secret: ['deny file-read* file-write*', 'allow file-read-metadata'],
  socket: ['deny file-read* file-write*'],
};

function rule(verdict: string, filter: string, path: string): string {
  return `(${verdict} (${filter} ${JSON.stringify(path)}))`;
}

/** The last rule that matches holds. */
function profileOf(layout: Layout): string {
  return [
    BASE_PROFILE,
    ...rulesOutsideIn(layout).flatMap(([path, access]) =>
      VERDICTS[access].map((verdict) => rule(verdict, 'subpath', path)),
    ),
    ...layout.reserved.map((path) => rule('deny file-write*', 'subpath', path)),
    ...pinnedDirectories(layout).map((path) => rule('deny file-write-unlink', 'literal', path)),
  ].join('\n');
}

function wrapperOf(profile: string): Wrapper {
  return { shell: SHELL, script: LAUNCH_SCRIPT, launcher: [SEATBELT, '-p', profile, SHELL] };
}

/** Limits only where a command writes. */
export function writeOnlyWrapper(layout: Layout): Wrapper {
  const rules = [...rulesOutsideIn(layout), ['/dev', 'write'] as const].map(([path, access]) =>
    rule(`${access === 'write' ? 'allow' : 'deny'} file-write*`, 'subpath', path),
  );

  return wrapperOf(['(version 1)', '(allow default)', ...rules].join('\n'));
}

export async function openSeatbelt({ onProxyConnection }: BackendOptions): Promise<Backend> {
  const server = createServer({ allowHalfOpen: true }, onProxyConnection).listen(0, '127.0.0.1');

  await once(server, 'listening');

  const { port } = server.address() as AddressInfo;

  return {
    isOpen: () => server.listening,
    wrap: (layout) => ({ ...wrapperOf(profileOf(layout)), proxy: { host: '127.0.0.1', port } }),
    close: async (): Promise<void> => void server.close(),
  };
}
