/** Untrusted text with its invisible characters spelled out, so that what is read is what is there. */

/** Controls, and the characters that reverse the text after them. */
const DISGUISING = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Also whatever has no shape, passes for a space or a new line, or piles up over its neighbours. */
const UNSEEN =
  /(?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|(?<=\p{M}{3})\p{M}/gu;

// biome-ignore lint/suspicious/noControlCharactersInRegex: it starts with Escape
const ESCAPE_SEQUENCE = /\u001b\[[\d;?]*[A-Za-z]/g;

function spelled(character: string): string {
  const code = character.codePointAt(0) ?? 0;

  return `⟨U+${code.toString(16).toUpperCase().padStart(4, '0')}⟩`;
}

/** For sentences, where emoji and many scripts need their joiners. */
export function visibleProse(text: string): string {
  return text.replace(DISGUISING, spelled);
}

/** For commands, paths and code. */
export function visibleCode(text: string): string {
  return text.replace(UNSEEN, spelled);
}

/** For a name or a path, in which a new line is hidden too. */
export function visibleLine(text: string): string {
  return visibleCode(text).replace(/\n/g, spelled);
}

/** A command's output without its colours. A progress bar keeps only what follows its last carriage return. */
export function visibleOutput(text: string): string {
  const lines = text.replace(ESCAPE_SEQUENCE, '').trimEnd().split('\n');

  return visibleProse(lines.map((line) => line.trimEnd().split('\r').at(-1)).join('\n'));
}
