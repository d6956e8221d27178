/** A hub on loopback that speaks the real one's API, and redirects downloads to a second server as it does. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

const PAGE_SIZE = 3;

export const REPOSITORY = 'maker/Tiny-GGUF';

export async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');

  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Takes over a download by returning true. `body` is what would have been sent. */
type Meddle = (response: ServerResponse, body: Buffer, count: number) => boolean;

interface Behaviour {
  /** Makes the repository gated. */
  token?: string;
  ignoresRange?: boolean;
  listedSize?: number;
  meddle?: Meddle;
}

export async function startHub(files: Record<string, Buffer>, behaviour: Behaviour = {}) {
  const hubRequests: IncomingMessage[] = [];
  const downloads: IncomingMessage[] = [];
  const entries = Object.entries(files).map(([path, bytes]) => ({
    type: 'file',
    path,
    size: behaviour.listedSize ?? bytes.length,
    lfs: { oid: createHash('sha256').update(bytes).digest('hex') },
  }));

  const storage = await listen((request, response) => {
    const whole = files[decodeURIComponent(request.url.slice(1))];
    const start = behaviour.ignoresRange ? 0 : Number(/\d+/.exec(request.headers.range ?? '0')[0]);

    downloads.push(request);
    response.writeHead(start > 0 ? 206 : 200, {
      'content-length': whole.length - start,
      ...(start > 0 && { 'content-range': `bytes ${start}-${whole.length - 1}/${whole.length}` }),
    });

    if (!behaviour.meddle?.(response, whole.subarray(start), downloads.length)) {
      response.end(whole.subarray(start));
    }
  });

  const url = await listen((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://hub');
    const [, file] = pathname.split(`/${REPOSITORY}/resolve/main/`);
    const from = Number(searchParams.get('cursor'));
    const next = `<${url}${pathname}?recursive=true&cursor=${from + PAGE_SIZE}>; rel="next"`;

    hubRequests.push(request);

    if (pathname === `/api/models/${REPOSITORY}/tree/main`) {
      response.writeHead(200, from + PAGE_SIZE < entries.length ? { link: next } : {});
      response.end(JSON.stringify(entries.slice(from, from + PAGE_SIZE)));
    } else if (!file) {
      response.writeHead(401, { 'x-error-code': 'RepoNotFound' }).end();
    } else if (behaviour.token && request.headers.authorization !== `Bearer ${behaviour.token}`) {
      response.writeHead(401, { 'x-error-code': 'GatedRepo' }).end();
    } else {
      response.writeHead(302, { location: `${storage}/${file}` }).end();
    }
  });

  return { url, hubRequests, downloads };
}
