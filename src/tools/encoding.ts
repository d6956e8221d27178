/** Text in an encoding that the model names. Nothing is detected, and no character is replaced silently. */
import { isUtf8 } from 'node:buffer';

export interface Encoding {
  /** The bytes as UTF-8. Throws if they are not text in this encoding. */
  toUtf8(bytes: Buffer): Buffer;
  /** Throws for a character that this encoding lacks. Only a new file gains a byte order mark, where one is usual. */
  fromUtf8(bytes: Buffer, isNewFile?: boolean): Buffer;
}

/** Undefined for UTF-8, which needs no conversion. `file` is the name for errors. */
export async function encodingOf(label: string | undefined, file: string): Promise<Encoding | undefined> {
  if (label === undefined || /^utf-?8$/i.test(label.trim())) {
    return undefined;
  }

  const { default: iconv } = await import('iconv-lite');

  if (!iconv.encodingExists(label)) {
    throw new Error(
      `There is no encoding named "${label}". Use a name such as euc-kr, shift_jis, gbk, windows-1252 or utf-16le.`,
    );
  }

  function invalidCharHandler(character: string): never {
    throw new Error(
      `${label} has no "${character}", so nothing was written. Use an escape or another character.`,
    );
  }

  return {
    toUtf8(bytes): Buffer {
      try {
        return Buffer.from(iconv.decode(bytes, label, { fatal: true, stripBOM: false }));
      } catch {
        const advice = isUtf8(bytes) ? 'It is valid UTF-8, so leave encoding out.' : 'Try another encoding.';

        throw new Error(`${file} is not ${label} text. ${advice}`);
      }
    },
    fromUtf8(bytes, isNewFile): Buffer {
      const options = { addBOM: isNewFile ? undefined : false, encodeLegacyChars: true, invalidCharHandler };

      return Buffer.from(iconv.encode(bytes.toString(), label, options) as Uint8Array);
    },
  };
}
