/** The calls of Windows that Node does not offer, made through Koffi. Its package is installed on Windows only. */
import { createRequire } from 'node:module';
import { BananaError, messageOf } from '../../protocol/errors.ts';

/** Calls a function of the system. A handle or an address is passed and returned as a number. */
export type SystemCall = (...args: (number | bigint | string | Buffer | null)[]) => number;

interface Koffi {
  load(library: string): { func(declaration: string): SystemCall };
}

const DECLARATIONS = {
  kernel32: {
    AssignProcessToJobObject: 'int (intptr job, intptr process)',
    CloseHandle: 'int (intptr handle)',
    CreateFileW: 'intptr (str16 path, uint32 access, uint32 share, void *, uint32 how, uint32, void *)',
    CreateJobObjectW: 'intptr (void *, void *)',
    GetLastError: 'uint32 ()',
    GetProcessTimes: 'int (intptr process, void *created, void *, void *, void *)',
    OpenProcess: 'intptr (uint32 access, int inherits, uint32 pid)',
    QueryInformationJobObject: 'int (intptr job, int kind, void *answer, uint32 size, void *)',
    SetInformationJobObject: 'int (intptr job, int kind, void *setting, uint32 size)',
    TerminateJobObject: 'int (intptr job, uint32 exitCode)',
  },
  advapi32: {
    AddAccessAllowedAce: 'int (void *list, uint32 revision, uint32 access, intptr account)',
    GetTokenInformation: 'int (intptr token, int kind, void *answer, uint32 size, void *written)',
    InitializeAcl: 'int (void *list, uint32 size, uint32 revision)',
    OpenProcessToken: 'int (intptr process, uint32 access, void *token)',
    SetSecurityInfo: 'uint32 (intptr handle, int kind, uint32 parts, void *, void *, void *list, void *)',
  },
};

type System = Record<keyof typeof DECLARATIONS.kernel32 | keyof typeof DECLARATIONS.advapi32, SystemCall>;

const QUERY_PROCESS = 0x1000;

let loaded: System | undefined;

function loadKoffi(): Koffi {
  const name = `@koromix/koffi-win32-${process.arch}`;

  try {
    return createRequire(import.meta.url)(name);
  } catch (error) {
    throw new BananaError(
      'not_installed',
      `Cannot load ${name} (${messageOf(error).split('\n')[0]}). Install Banana again with a 64-bit Node, and without --omit=optional.`,
    );
  }
}

export function system(): System {
  loaded ??= Object.fromEntries(
    Object.entries(DECLARATIONS).flatMap(([file, calls]) => {
      const library = loadKoffi().load(`${file}.dll`);

      return Object.entries(calls).map(([name, shape]) => [
        name,
        library.func(shape.replace(' (', ` ${name}(`)),
      ]);
    }),
  ) as System;

  return loaded;
}

/** Throws for the zero, or the invalid handle, by which a call says that it failed. */
export function succeeded(result: number, what: string): number {
  if (result === 0 || result === -1) {
    throw new Error(`Windows could not ${what} (error ${system().GetLastError()}).`);
  }

  return result;
}

/** When a process was started, in digits. Undefined for one that has gone, or is hidden from us. */
export function creationTimeOf(pid: number): string | undefined {
  const { OpenProcess, GetProcessTimes, CloseHandle } = system();
  const handle = OpenProcess(QUERY_PROCESS, 0, pid);
  const [created, unused] = [Buffer.alloc(8), Buffer.alloc(8)];

  if (handle === 0) {
    return undefined;
  }

  const isKnown = GetProcessTimes(handle, created, unused, unused, unused);

  CloseHandle(handle);

  return isKnown ? String(created.readBigUInt64LE()) : undefined;
}
