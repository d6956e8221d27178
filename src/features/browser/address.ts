/** What the model gave as `url`: a web address, or a file. */
import { fileURLToPath } from 'node:url';
import { refuseKeys } from '../../agent/pipeline/url-gate.ts';
import type { Turn } from '../../agent/turn.ts';
import type { Effect, UrlEffect } from '../../permissions/effects.ts';
import { isHttp } from '../../platform/http.ts';
import { networkOf } from '../../platform/networks.ts';
import { isFile } from '../../platform/paths.ts';
import { targetOf } from '../../tools/target.ts';
import { FILES_HOST, FileSite, indexOf } from './files.ts';
import type { Traffic } from './traffic.ts';

const MAX_URL_CHARACTERS = 8000;
const HOST_AND_PORT = /^(localhost|[\w.-]+:\d+|\[[\d:a-f]+\]:\d+)([/?#]|$)/i;
const SCHEME = /^[a-z][a-z\d+.-]+:/i;

export interface Address {
  url: URL;
  /** What the user is shown. */
  name: string;
  effect: Effect;
  /** Once the policy has allowed `effect`, throws for what is not worth starting a browser for. */
  confirm?(): void;
  admitTo(traffic: Traffic): Promise<void>;
}

/** `suffix` is the query and fragment. */
function fileAddress({ workspace }: Turn, written: string, suffix: string): Address {
  const { path, name, confirmUnmoved } = targetOf(workspace, indexOf(targetOf(workspace, written).path));
  const site = new FileSite(path, workspace.root);

  return {
    url: new URL(suffix, site.url),
    name,
    effect: { kind: 'read', path },

    confirm(): void {
      confirmUnmoved();

      if (!isFile(path)) {
        throw new Error(
          `There is no file ${name}. For a site, give a URL that starts with http:// or https://.`,
        );
      }
    },

    async admitTo(traffic): Promise<void> {
      traffic.files = site;
    },
  };
}

export function addressOf(given: string, turn: Turn, traffic: Traffic | undefined): Address {
  const written = HOST_AND_PORT.test(given.trim()) ? `http://${given.trim()}` : given.trim();
  const url = URL.parse(written);

  if (written.length > MAX_URL_CHARACTERS) {
    throw new Error(`Not run: a URL may have at most ${MAX_URL_CHARACTERS} characters.`);
  }

  if (!SCHEME.test(written)) {
    const [path = ''] = isFile(targetOf(turn.workspace, written).path) ? [written] : written.split(/[?#]/);

    return fileAddress(turn, path, written.slice(path.length));
  }

  if (url?.protocol === 'file:') {
    return fileAddress(turn, fileURLToPath(url), url.search + url.hash);
  }

  if (!isHttp(url)) {
    throw new Error("Not run: give a URL that starts with http:// or https://, or a file's path.");
  }

  if (url.host === FILES_HOST) {
    const path = traffic?.files?.fileAt(url) ?? `.${decodeURIComponent(url.pathname)}`;

    return fileAddress(turn, path, url.search + url.hash);
  }

  refuseKeys(url.href, turn.keys);

  // Reloading a dev server's page needs no second approval. A URL for any other host could carry data away.
  const wasCleared = networkOf(url) === 'loopback' && traffic?.hasCleared(url);
  const effect: UrlEffect = { kind: 'url', url: url.href, wasCleared };

  return { url, name: url.href, effect, admitTo: (open) => open.accept(effect) };
}
