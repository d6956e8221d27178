/** Screens are named in the URL's fragment, so Back works and the relay never hears of them. */

export const HOME = '#';
export const ADD_MACHINE = '#add';

export interface ChatRoute {
  pairingId: string;
  chatId: string;
  /** The question to show first, of several. */
  requestId?: string;
}

export function chatFragment(pairingId: string, chatId: string): string {
  return `#${new URLSearchParams({ machine: pairingId, chat: chatId })}`;
}

export function newChatFragment(pairingId: string): string {
  return `#${new URLSearchParams({ new: pairingId })}`;
}

/** The pairing on whose computer a chat is to start. */
export function newChatRouteOf(fragment: string): string | undefined {
  return new URLSearchParams(fragment.slice(1)).get('new') ?? undefined;
}

export function requestFragment(pairingId: string, { chatId, id }: { chatId: string; id: string }): string {
  return `${chatFragment(pairingId, chatId)}&${new URLSearchParams({ request: id })}`;
}

export function chatRouteOf(fragment: string): ChatRoute | undefined {
  const fields = new URLSearchParams(fragment.slice(1));
  const pairingId = fields.get('machine');
  const chatId = fields.get('chat');

  return pairingId && chatId
    ? { pairingId, chatId, requestId: fields.get('request') ?? undefined }
    : undefined;
}
