/** The chats that an external engine has saved. */
import { leadsTo } from '../../agent/saved-chats/latest.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Message } from '../../protocol/messages.ts';
import type { WireSession } from '../../protocol/stdio-wire.ts';
import type { Link } from './link.ts';
import { historyOf } from './messages.ts';

/** Newest first. */
export async function listSaved(link: Link): Promise<WireSession[]> {
  const { sessions } = await link.request('session.list', {});

  return (sessions ?? []).toSorted(
    (first, second) => Date.parse(second.updated_at) - Date.parse(first.updated_at),
  );
}

/** The chat whose id starts with `wanted`, or for `true` the latest that worked in `root`. */
export async function loadSaved(
  link: Link,
  wanted: string | true,
  root: string,
): Promise<{ id: string; messages: Message[] } | undefined> {
  const ids = (await listSaved(link))
    .filter(({ work_dir }) => wanted !== true || (work_dir && leadsTo(work_dir, [root])))
    .map(({ session_id }) => session_id);
  const matches =
    wanted === true ? ids.slice(0, 1) : ids.filter((id) => wanted !== '' && id.startsWith(wanted));
  const exact = matches.find((id) => id === wanted);
  const id = exact ?? matches[0];

  if (!exact && matches.length > 1) {
    throw new BananaError(
      'invalid_input',
      `${matches.length} chats have an id that starts with "${wanted}". Give more of it.`,
    );
  }

  return id === undefined
    ? undefined
    : { id, messages: historyOf((await link.request('session.load', { session_id: id })).messages ?? []) };
}
