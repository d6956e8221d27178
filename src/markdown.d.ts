/** Prompts and tool descriptions are Markdown files, bundled as text. */
declare module '*.md' {
  const text: string;
  export default text;
}
