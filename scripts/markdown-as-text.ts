import { register } from 'node:module';

const MARKDOWN_AS_TEXT = `
  import { readFileSync } from 'node:fs';
  export const load = (url, context, next) => url.endsWith('.md')
    ? { format: 'module', shortCircuit: true, source: 'export default ' + JSON.stringify(readFileSync(new URL(url), 'utf8')) }
    : next(url, context);`;

/** The engine imports its prompts as text, which the build otherwise sees to. Call this before importing its source. */
export function importMarkdownAsText(): void {
  register(`data:text/javascript,${encodeURIComponent(MARKDOWN_AS_TEXT)}`);
}
