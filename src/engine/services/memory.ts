import type { MemoryService } from '../../protocol/services/memory.ts';
import type { ServiceContext } from './service.ts';

export function createService(_context: ServiceContext): MemoryService {
  return {};
}
