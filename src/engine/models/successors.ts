/** Which of a provider's models takes the place of one that it no longer has. */
import { BananaError } from '../../protocol/errors.ts';
import { UnknownModelError } from '../../providers/failures.ts';
import type { Vendor } from '../../providers/provider.ts';
import type { Server } from './connection.ts';
import { chatModelsOnServer } from './menu.ts';

const VERSION = /\d+(?:[.p-]\d+)*/g;

/** `claude-sonnet-5-5` and `claude-sonnet-6` are of one family. */
function familyOf(model: string): string {
  return model.toLowerCase().replace(VERSION, '#');
}

function newestFirst(first: string, second: string): number {
  const [ours = [], theirs = []] = [first, second].map((id) => id.match(/\d+/g)?.map(Number));
  const at = ours.findIndex((part, index) => part !== theirs[index]);

  return at < 0 ? theirs.length - ours.length : (theirs[at] ?? -1) - (ours[at] ?? 0);
}

/** The row's models, those nearest in price first and the cheaper of two. */
function neighboursOf({ auto, models }: Vendor, model: string): string[] {
  const ladder = auto?.candidates ?? [];
  const place = ladder.findIndex((id) => familyOf(id) === familyOf(model));
  const distance = (id: string): number => Math.abs(ladder.indexOf(id) - place);

  return [...(place < 0 ? [] : ladder.toSorted((a, b) => distance(a) - distance(b))), ...models];
}

/** The newest of its family, else another of the row's models, else the newest of such a one's family. */
function closestTo(model: string, vendor: Vendor, offered: readonly string[]): string | undefined {
  const newestLike = (like: string): string | undefined =>
    offered.filter((id) => familyOf(id) === familyOf(like)).sort(newestFirst)[0];
  const neighbours = neighboursOf(vendor, model);

  return (
    newestLike(model) ??
    neighbours.find((id) => offered.includes(id)) ??
    neighbours.map(newestLike).find(Boolean)
  );
}

/**
 * Undefined when `error` does not mean that the model is gone, or nothing can take its place. `gone` are the
 * models that have failed so already, since a list may go on naming them.
 */
export async function findSuccessor(
  server: Server,
  model: string,
  error: BananaError,
  gone: readonly string[],
): Promise<string | undefined> {
  const { vendor } = server;
  const listed = await chatModelsOnServer(server).catch((failure: unknown): string[] => {
    if (failure instanceof BananaError) {
      return [];
    }

    throw failure;
  });
  const offered = (listed.length > 0 ? listed : vendor.models).filter(
    (id) => id !== model && !gone.includes(id),
  );

  if (error instanceof UnknownModelError) {
    return closestTo(model, vendor, offered) ?? offered[0];
  }

  // The refusal is in words that we do not know, so the list decides. It may give an alias with its date.
  const isUnlisted = listed.length > 0 && !listed.some((id) => id.replace(/-\d{8}$/, '') === model);

  return isUnlisted ? closestTo(model, vendor, offered) : undefined;
}
