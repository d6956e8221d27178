/** A path as it is written after an `@`: in quotes where a space would end it. */
export function mentionOf(path: string, sigil = '@'): string {
  if (!/\s|^["'@]/.test(path)) {
    return sigil + path;
  }

  return path.includes('"') ? `${sigil}'${path}'` : `${sigil}"${path}"`;
}
