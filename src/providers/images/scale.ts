import type { ImagePart, TextPart } from '../../protocol/messages.ts';
import { dimensionsOf } from './dimensions.ts';

/** Claude's limit once a request has over 20 images. Holding to it from the first keeps the cache whole. */
const MAX_SIDE = 2000;
/** Decoding takes four bytes a pixel, several times over. */
const MAX_PIXELS = 100_000_000;
/** In base64, this is the 5 MB that Claude takes. */
const MAX_BYTES = 3_750_000;
const JPEG_QUALITY = 85;

async function resize(bytes: Buffer, width: number, height: number, isPhoto: boolean): Promise<ImagePart> {
  const { default: photon } = await import('@silvia-odwyer/photon-node');
  const original = photon.PhotonImage.new_from_byteslice(bytes);
  let scaled: typeof original | undefined;

  try {
    scaled = photon.resize(original, width, height, photon.SamplingFilter.Triangle);

    const png = isPhoto ? undefined : scaled.get_bytes();
    const isPng = png !== undefined && png.length <= MAX_BYTES;
    const base64 = Buffer.from(isPng ? png : scaled.get_bytes_jpeg(JPEG_QUALITY)).toString('base64');

    return { type: 'image', mimeType: isPng ? 'image/png' : 'image/jpeg', base64 };
  } finally {
    original.free();
    scaled?.free();
  }
}

/** The image itself if it fits, else a smaller copy, or a notice where none can be made. */
export async function scaledToFit(image: ImagePart): Promise<ImagePart | TextPart> {
  const bytes = Buffer.from(image.base64, 'base64');
  const { width = 0, height = 0 } = dimensionsOf(bytes) ?? {};
  const ratio = MAX_SIDE / Math.max(width, height);

  if (ratio >= 1) {
    return image;
  }

  const scale = (side: number): number => Math.max(1, Math.round(side * ratio));
  const notice: TextPart = {
    type: 'text',
    text: `[An image of ${width}x${height} pixels was left out: it could not be scaled to ${MAX_SIDE} pixels a side.]`,
  };

  return width * height > MAX_PIXELS
    ? notice
    : resize(bytes, scale(width), scale(height), image.mimeType === 'image/jpeg').catch(() => notice);
}
