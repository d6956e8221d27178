import type { ReviewService } from '../../protocol/services/review.ts';
import type { ServiceContext } from './service.ts';

export function createService(_context: ServiceContext): ReviewService {
  return {};
}
