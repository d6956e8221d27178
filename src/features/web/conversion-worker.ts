/** What runs in the thread that converts a page. */
export const CONVERSION_WORKER_URL = import.meta.url;

/** @public The thread calls it by name. */
export async function convert(html: string, url: string): Promise<string> {
  return (await import('./markdown.ts')).toMarkdown(html, url);
}
