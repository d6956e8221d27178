/** A picked photo, shrunk to what a model takes. Drawing it anew also drops its location and other metadata. */
import { type Draft, MAX_PHOTO_CHARACTERS } from '../src/remote/messages.ts';
import { say } from './language.ts';

export type Photo = Draft['photos'][number];

const LONGEST_SIDE = 1568;
const QUALITIES = [0.85, 0.6, 0.3];

export async function photoOf(file: File): Promise<Photo> {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(say('{0} is not a picture that this phone can read.', file.name));
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = document.createElement('canvas');

  canvas.width = Math.ceil(picture.width * scale);
  canvas.height = Math.ceil(picture.height * scale);

  const context = canvas.getContext('2d') as CanvasRenderingContext2D;

  // JPEG has no transparency, and would turn it black.
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();

  for (const quality of QUALITIES) {
    const [, base64 = ''] = canvas.toDataURL('image/jpeg', quality).split(',');

    if (base64.length <= MAX_PHOTO_CHARACTERS) {
      return { mimeType: 'image/jpeg', base64 };
    }
  }

  throw new Error(say('{0} is too large to send, even when shrunk.', file.name));
}

/** Fills a square canvas with the photo's middle. The page may load no picture from a `data:` address. */
export async function drawThumbnail(canvas: HTMLCanvasElement, { base64, mimeType }: Photo): Promise<void> {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes], { type: mimeType }));
  const { width, height } = picture;
  const side = Math.min(width, height);

  canvas
    .getContext('2d')
    ?.drawImage(
      picture,
      (width - side) / 2,
      (height - side) / 2,
      side,
      side,
      0,
      0,
      canvas.width,
      canvas.height,
    );
  picture.close();
}
