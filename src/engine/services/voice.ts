import type { VoiceService } from '../../protocol/services/voice.ts';
import type { ServiceContext } from './service.ts';

export function createService(_context: ServiceContext): VoiceService {
  return {};
}
