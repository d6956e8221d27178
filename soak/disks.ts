/** Small disks that can really fill up: a tmpfs each, seen only inside a mount namespace of the soak's own. */
import { execFileSync, spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';

export const DISKS = ['workspace', 'chats', 'checkpoints'] as const;

export type Disk = (typeof DISKS)[number];

/** Put before a command, it gives that command the namespace. It needs no privilege. */
export const IN_NAMESPACE = ['unshare', '--map-root-user', '--mount'] as const;

const MOUNT = ['-t', 'tmpfs', '-o', 'size=8m', 'soak'];

/** Why this machine cannot give such disks, or undefined if it can. */
export function whyNoDisks(): string | undefined {
  const [program, ...flags] = IN_NAMESPACE;
  const { status, error, stderr } = spawnSync(program, [...flags, 'mount', ...MOUNT, tmpdir()]);

  return status === 0 ? undefined : (error?.message ?? stderr.toString().trim());
}

export function mountDisk(path: string): void {
  execFileSync('mount', [...MOUNT, path]);
}

export function unmountDisk(path: string): void {
  execFileSync('umount', ['--lazy', path]);
}
