/** A Markdown block that nothing in `code` can close. */
export function codeBlock(code: string, language = ''): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);

  return `${fence}${language}\n${code.replace(/\n$/, '')}\n${fence}`;
}
