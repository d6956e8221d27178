/** What only some front ends need of the engine, as data. Each part loads on first use. */
import type { ChatsService } from './chats.ts';
import type { HelpService } from './help.ts';
import type { MemoryService } from './memory.ts';
import type { ReviewService } from './review.ts';
import type { SettingsService } from './settings.ts';
import type { ToolsService } from './tools.ts';
import type { VoiceService } from './voice.ts';

export interface Services {
  chats: ChatsService;
  settings: SettingsService;
  memory: MemoryService;
  voice: VoiceService;
  help: HelpService;
  tools: ToolsService;
  review: ReviewService;
}
