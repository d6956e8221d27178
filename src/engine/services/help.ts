import type { HelpService } from '../../protocol/services/help.ts';
import type { ServiceContext } from './service.ts';

export function createService(_context: ServiceContext): HelpService {
  return {};
}
