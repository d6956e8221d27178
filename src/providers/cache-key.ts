import { hashOf } from '../platform/files.ts';
import type { ModelRequest } from './provider.ts';

/** Fits a header, and OpenAI's limit on `prompt_cache_key`. */
const USABLE_KEY = /^[\w-]{1,64}$/;

/** Requests with the same key are sent to the same cache. It is the chat's id, so it outlasts a resume. */
export function cacheKeyOf({ chatId, system }: ModelRequest): string {
  return chatId && USABLE_KEY.test(chatId) ? chatId : hashOf(chatId ?? system);
}

export function sessionHeaders(name: string | undefined, request: ModelRequest): Record<string, string> {
  return name ? { [name]: cacheKeyOf(request) } : {};
}
