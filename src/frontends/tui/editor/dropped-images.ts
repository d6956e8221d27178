import { existsSync } from 'node:fs';
import { withSlashes } from '../../../platform/windows/names.ts';
import { mentionOf } from '../../../protocol/mentions.ts';

const MAX_DROP_CHARACTERS = 10_000;
const IMAGE_PATH = /^(?:\/|[a-z]:[\\/]).*\.(?:png|jpe?g|webp|gif)$/i;
const SHELL_WORD = /(?:'[^']*'|"[^"]*"|\\.|[^ \t\n'"\\])+/g;
const QUOTING = /'([^']*)'|"([^"]*)"|\\(.)/g;

function pathOf(word: string): string {
  try {
    return word.startsWith('file://') ? decodeURIComponent(new URL(word).pathname) : word;
  } catch {
    return word;
  }
}

function areImages(paths: string[]): boolean {
  return paths.length > 0 && paths.every((path) => IMAGE_PATH.test(path) && existsSync(path));
}

/**
 * The mentions for a paste that is nothing but paths of images, which is what dragging them onto a terminal gives:
 * bare, quoted or escaped for a shell, or as `file:` URLs.
 */
export function mentionsOfDrop(pasted: string): string | undefined {
  if (pasted.length > MAX_DROP_CHARACTERS) {
    return undefined;
  }

  const words = (pasted.match(SHELL_WORD) ?? []).map((word) => word.replace(QUOTING, '$1$2$3'));
  const paths = [[pasted.trim()], words].map((reading) => reading.map(pathOf)).find(areImages);

  return paths?.map((path) => mentionOf(withSlashes(path))).join(' ');
}
