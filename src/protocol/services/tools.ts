export type ToolsService = Record<never, never>;
