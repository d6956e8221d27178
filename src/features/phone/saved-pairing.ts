/** The machine's one pairing. Its secret is saved as a key, so that it is guarded and hidden as keys are. */
import * as z from 'zod/mini';
import { credentialsPath, readSavedKeys } from '../../config/credentials.ts';
import type { Directories } from '../../platform/environment.ts';
import type { Pairing } from '../../remote/pairing.ts';

const ENTRY = 'remote:phone';

const entrySchema = z.object({
  apiKey: z.string(),
  id: z.string(),
  relayUrl: z.string(),
  peerName: z.string(),
});

export async function readPairing(directories: Directories): Promise<Pairing | undefined> {
  const { data } = entrySchema.safeParse((await readSavedKeys(directories))[ENTRY]);

  return data && { id: data.id, relayUrl: data.relayUrl, secret: data.apiKey, peerName: data.peerName };
}

/** Undefined erases it. */
export async function savePairing(directories: Directories, pairing: Pairing | undefined): Promise<void> {
  const { updateJsonFile } = await import('../../config/save.ts');
  const { secret, ...rest } = pairing ?? {};

  await updateJsonFile(credentialsPath(directories), () => [
    [[ENTRY], pairing && { ...rest, apiKey: secret }],
  ]);
}
