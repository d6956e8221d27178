/** An image's size in pixels, from its header, so that the decoder is loaded only for one that must be scaled. */

interface Dimensions {
  width: number;
  height: number;
}

/** JPEG's start-of-frame markers are 0xC0 to 0xCF, except for these. */
const NOT_FRAMES = [0xc4, 0xc8, 0xcc];

function ofJpeg(bytes: Buffer): Dimensions {
  for (let at = 2; ; ) {
    const marker = bytes.readUInt8(at + 1);

    if (marker >> 4 === 0xc && !NOT_FRAMES.includes(marker)) {
      return { width: bytes.readUInt16BE(at + 7), height: bytes.readUInt16BE(at + 5) };
    }

    // Any number of 0xFF may pad a marker.
    at += marker === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
}

function ofWebp(bytes: Buffer): Dimensions {
  switch (bytes.toString('latin1', 12, 16)) {
    case 'VP8X':
      return { width: bytes.readUIntLE(24, 3) + 1, height: bytes.readUIntLE(27, 3) + 1 };
    case 'VP8L': {
      const bits = bytes.readUInt32LE(21);

      return { width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
    }
    default:
      return { width: bytes.readUInt16LE(26) & 0x3fff, height: bytes.readUInt16LE(28) & 0x3fff };
  }
}

/** Undefined for a header that is cut short, or of another format. */
export function dimensionsOf(bytes: Buffer): Dimensions | undefined {
  try {
    switch (bytes.toString('hex', 0, 3)) {
      case '89504e':
        return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
      case '474946':
        return { width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8) };
      case 'ffd8ff':
        return ofJpeg(bytes);
      case '524946':
        return ofWebp(bytes);
      default:
        return undefined;
    }
  } catch {
    return undefined;
  }
}
