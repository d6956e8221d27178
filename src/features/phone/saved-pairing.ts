/** The machine's one pairing. Its secret is saved as a key, so that it is guarded and hidden as keys are. */
import * as z from 'zod/mini';
import { credentialsPath, readSavedKeys } from '../../config/credentials.ts';
import type { Directories } from '../../platform/environment.ts';
import type { Level } from '../../remote/messages.ts';
import type { Pairing } from '../../remote/pairing.ts';

const ENTRY = 'remote:phone';
/** 0.1.0 wrote no version and no level. */
const VERSION = 2;

const entrySchema = z.object({
  apiKey: z.string(),
  id: z.string(),
  relayUrl: z.string(),
  peerName: z.string(),
  version: z.optional(z.unknown()),
  level: z.optional(z.unknown()),
});

export interface SavedPairing extends Pairing {
  level: Level;
}

/** Any pairing that does not plainly say full control is approve-only. */
export async function readPairing(directories: Directories): Promise<SavedPairing | undefined> {
  const { data } = entrySchema.safeParse((await readSavedKeys(directories))[ENTRY]);
  const level = data?.version === VERSION && data.level === 'full' ? 'full' : 'approve';

  return (
    data && { id: data.id, relayUrl: data.relayUrl, secret: data.apiKey, peerName: data.peerName, level }
  );
}

/** Undefined erases it. */
export async function savePairing(
  directories: Directories,
  pairing: SavedPairing | undefined,
): Promise<void> {
  const { updateJsonFile } = await import('../../config/save.ts');
  const { secret, ...rest } = pairing ?? {};

  await updateJsonFile(credentialsPath(directories), () => [
    [[ENTRY], pairing && { ...rest, version: VERSION, apiKey: secret }],
  ]);
}
