/** Loads the bundle's chunks with the bytecode that the build made for them, which halves the time to start. */
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** Bytecode is good for one build of Node only. Any other compiles the chunks as usual. */
export function bytecodePath(directory: string, chunk: string): string {
  return join(directory, `${chunk}.${process.version}-${process.platform}-${process.arch}.bin`);
}

export function chunkScript(filename: string, source: string, cachedData?: Buffer): Script {
  return new Script(`(function (require, module, __filename) {${source}\n})`, { filename, cachedData });
}

/** By the name of a chunk, the pack that holds a copy of it. */
export type Packs = Record<string, string>;

interface Pack {
  chunks: Record<string, () => unknown>;
}

/** A `require` for the chunks in `directory`. For a computed name they use `importFrom`, not `import()`. */
export function createChunkLoader(directory: string, packs: Packs = {}): (name: string) => unknown {
  const requireOutside = createRequire(join(directory, '/'));
  const modules = new Map<string, { exports: unknown }>();

  return function load(name: string): unknown {
    if (!name.startsWith('./')) {
      return requireOutside(name);
    }

    let module = modules.get(name);
    const pack = packs[name];

    if (!module && pack) {
      module = { exports: (load(pack) as Pack).chunks[name]?.() };
      modules.set(name, module);
    } else if (!module) {
      const path = join(directory, name);
      const bytecode = bytecodePath(directory, name);
      const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;

      module = { exports: {} };
      modules.set(name, module);
      chunkScript(path, readFileSync(path, 'utf8'), cachedData).runInThisContext()(load, module, path);
    }

    return module.exports;
  };
}
