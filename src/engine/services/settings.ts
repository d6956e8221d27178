import type { SettingsService } from '../../protocol/services/settings.ts';
import type { ServiceContext } from './service.ts';

export function createService(_context: ServiceContext): SettingsService {
  return {};
}
