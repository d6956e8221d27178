/** A client of the stdio protocol that shares no code with the product. */
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { commandOf, type createMachine } from './machine.ts';

type Machine = ReturnType<typeof createMachine>;

interface CoreOptions {
  env?: Record<string, string>;
  /** Answers the engine's requests by method. What one throws goes back as the error. */
  host?: Record<string, (params, id: string) => unknown>;
  /** Answers every approval. Without it they stay open. */
  approve?: boolean;
}

/** An executable in the machine's home. */
export function writeProgram(machine: Machine, name: string, text: string) {
  const path = join(machine.home, name);

  writeFileSync(path, text);
  chmodSync(path, 0o755);

  return path;
}

/** A two-line script that starts our engine, for `--sidecar`. */
export function coreWrapper(machine: Machine, flags: string[]) {
  const words = [...commandOf(), 'core', ...flags].map((word) => `'${word}'`);

  return writeProgram(machine, 'engine', `#!/bin/sh\nexec ${words.join(' ')}\n`);
}

export function startCore(machine: Machine, flags: string[], { env, host = {}, approve }: CoreOptions = {}) {
  const { child, output, finished } = machine.start(['core', ...flags], { stdin: null, env });
  const lines = [];
  const waiting = new Map<string, (reply) => void>();
  const write = (value: object) => child.stdin.write(`${JSON.stringify(value)}\n`);
  const events = (type?: string) => lines.filter((line) => line.type && (!type || line.type === type));
  let count = 0;

  /** Resolves to the whole reply, with its `result` or its `error`. */
  function request(method: string, params?: unknown) {
    count += 1;
    write({ id: `r${count}`, method, params });

    return new Promise<(typeof lines)[number]>((resolve) => waiting.set(`r${count}`, resolve));
  }

  async function serve({ id, method, params }) {
    try {
      if (!host[method]) {
        throw { code: 'method_not_implemented', message: `No ${method} here.` };
      }

      write({ id, result: await host[method](params, id) });
    } catch ({ code, message }) {
      write({ id, error: { code, message } });
    }
  }

  createInterface({ input: child.stdout }).on('line', (text) => {
    const line = JSON.parse(text);

    lines.push(line);

    if (line.method) {
      void serve(line);
    } else if (line.type === 'approval_needed' && approve !== undefined) {
      const { session_id, data } = line;

      void request('approval.respond', { session_id, tool_call_id: data.tool_call_id, approved: approve });
    } else {
      waiting.get(line.id)?.(line);
    }
  });

  /** Waits for the first event of a type, from the line `from` on. */
  async function waitFor(type: string, from = 0) {
    const find = () => lines.slice(from).find((line) => line.type === type);

    await expect.poll(() => (find() ? type : output.stderr)).toBe(type);

    return find();
  }

  /** Runs one turn to its `done`. */
  async function turn(message: string, params: object = {}) {
    const from = lines.length;
    const reply = await request('chat.start', { message, ...params });

    expect(reply.error).toBeUndefined();
    await waitFor('done', from);

    const seen = lines.slice(from).filter((line) => line.type);
    const dataOf = (type: string) => seen.filter((line) => line.type === type).map(({ data }) => data);

    return {
      sessionId: reply.result.session_id as string,
      events: seen,
      text: dataOf('content_delta')
        .map(({ content }) => content)
        .join(''),
      calls: dataOf('tool_call_done'),
      error: dataOf('error')[0],
    };
  }

  return {
    child,
    output,
    finished,
    lines,
    events,
    request,
    waitFor,
    turn,
    /** The params of the engine's requests. */
    asked: (method: string) => lines.filter((line) => line.method === method).map(({ params }) => params),
    close() {
      child.stdin.end();

      return finished;
    },
  };
}
