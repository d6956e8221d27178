import { BananaError } from '../../protocol/errors.ts';
import { UPDATE } from './failures.ts';

/** The first that takes a message as it is. An older one interprets it, past our permission rules. */
const OLDEST_SAFE = '2.1.248';

/** The program names its version as it connects to our tools, which it does before any request to a model. */
export function requireSafeVersion(version: string | undefined): void {
  if (version !== undefined && version.localeCompare(OLDEST_SAFE, 'en', { numeric: true }) < 0) {
    throw new BananaError(
      'config',
      `claude ${version} may act on a /command or an @file by itself, outside your permission rules. Banana needs ${OLDEST_SAFE} or later. ${UPDATE}`,
    );
  }
}
