import { join } from 'node:path';
import type { Directories } from '../../platform/environment.ts';

/** It exists only while the end of some pairing has yet to reach its relay. */
export function farewellFolder({ config }: Directories): string {
  return join(config, 'phone-farewells');
}
