import type { ToolsService } from '../../protocol/services/tools.ts';
import type { ServiceContext } from './service.ts';

export function createService(_context: ServiceContext): ToolsService {
  return {};
}
