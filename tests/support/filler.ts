/** Long text for a scripted model to write. One word over and over would be hung up on, as a reply that is stuck. */
export function filler(characters: number) {
  const words = Array.from({ length: Math.ceil(characters / 5) }, (_, index) =>
    index.toString(36).padStart(4, '0'),
  );

  return `${words
    .join(' ')
    .padEnd(characters)
    .slice(0, characters - 1)}.`;
}
