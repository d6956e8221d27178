// Loaded ahead of the program. It counts the calls that change a file or start a process, and just before the
// chosen one it sends the program a real signal, or really fills a disk. No call's result is faked.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');

const PAGE_BYTES = 4096;
const CHANGES = [
  'chmod',
  'fsync',
  'link',
  'mkdir',
  'rename',
  'rm',
  'rmdir',
  'symlink',
  'unlink',
  'writeFile',
];

const { call, signal, ballast, sparePages } = JSON.parse(process.env.SOAK_TRIP);
let calls = 0;

delete process.env.SOAK_TRIP;

function fillDisk() {
  const descriptor = fs.openSync(ballast, 'w');
  const block = Buffer.alloc(64 * PAGE_BYTES);

  try {
    for (;;) {
      fs.writeSync(descriptor, block);
    }
  } catch (error) {
    if (error.code !== 'ENOSPC') {
      throw error;
    }
  }

  fs.ftruncateSync(descriptor, fs.fstatSync(descriptor).size - sparePages * PAGE_BYTES);
  fs.closeSync(descriptor);
}

function watch(owner, name) {
  const original = owner[name];

  owner[name] = (...args) => {
    calls += 1;

    if (calls === call) {
      fs.writeSync(2, `soak: tripped before ${name} ${typeof args[0] === 'number' ? '' : args[0]}\n`);

      if (signal) {
        process.kill(process.pid, signal);
      } else {
        fillDisk();
      }
    }

    return original(...args);
  };
}

for (const name of CHANGES) {
  watch(fs, `${name}Sync`);
}

watch(childProcess, 'spawn');
syncBuiltinESMExports();
