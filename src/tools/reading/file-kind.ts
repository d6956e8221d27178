/** Files above this size are neither changed by a tool nor hashed when read. */
export const MAX_EDITABLE_MEGABYTES = 16;
export const MAX_EDITABLE_BYTES = MAX_EDITABLE_MEGABYTES * 1024 * 1024;
/** 5 MB once in base64, the most that every provider takes. */
export const MAX_IMAGE_BYTES = 3_750_000;

export const MAX_PAGE_CHARACTERS = 50_000;

/** As much of a file's start as git looks at to tell text from binary. */
export const SAMPLE_BYTES = 8000;

const IMAGE_SIGNATURES: Record<string, RegExp> = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('hex', 0, 12);

  return Object.entries(IMAGE_SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

export function isNotebookPath(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/** Throws for a file whose lines cannot be shown or matched as bytes. */
export function requireText(name: string, bytes: Buffer): void {
  if (/^(?:fffe|feff)/.test(bytes.toString('hex', 0, 2))) {
    throw new Error(
      `${name} is UTF-16 text. Call again with encoding "utf-16${bytes[0] === 0xff ? 'le' : 'be'}".`,
    );
  }

  if (bytes.subarray(0, SAMPLE_BYTES).includes(0)) {
    throw new Error(
      `${name} is a binary file. Use a program that knows its format, through execute_command.`,
    );
  }
}
