export type MemoryService = Record<never, never>;
