/** What a plugin is written against. The build ships this file as `banana/plugin`, so it holds only types. */

type Awaitable<Value> = Value | Promise<Value>;

/** A copy of the user's settings, with the keys that plugins have added to them. */
export interface PluginConfig {
  provider?: string;
  model?: string;
  /** Only for a plugin's provider, and only its own key. */
  apiKey?: string;
  [setting: string]: unknown;
}

export interface PluginImage {
  base64: string;
  mimeType: string;
  /** What the user mentioned, for an image that came from a file. */
  path?: string;
}

export interface PluginMessage {
  text: string;
  images: PluginImage[];
}

export interface HistoryEntry {
  role: 'system' | 'user' | 'assistant';
  content: string;
}

export interface PluginProvider {
  /** Filled with the earlier messages whenever the chat differs from what this provider has seen. */
  messages: unknown[];
  /** Gets a string, unless the message has images. Resolves to the whole reply. */
  sendMessage(input: string | PluginMessage): Awaitable<string>;
  updateSystemPrompt?(text: string): unknown;
}

export interface PluginProviderClass {
  new (config: PluginConfig): PluginProvider;
  getModels?(config: PluginConfig): Awaitable<{ name: string; value: string }[]>;
  /** Runs when the user chooses this provider. What it adds to `config` is saved. */
  setup?(config: PluginConfig): Awaitable<PluginConfig | undefined>;
}

/** The chat's model, whoever provides it. `sendMessage` runs a turn of the chat, tools included. */
export interface ChatProvider extends PluginProvider {
  readonly messages: HistoryEntry[];
}

export interface PluginTool {
  name: string;
  description: string;
  /** A JSON Schema whose root is an object. */
  parameters?: Record<string, unknown>;
}

export type CommandHandler = (args: string[], config: PluginConfig, provider: ChatProvider) => unknown;

/** A result that is not a string reaches the model as JSON. */
export type ToolHandler = (args: Record<string, unknown>, config: PluginConfig) => unknown;

export type MessageHook = (
  message: PluginMessage,
  config: PluginConfig,
) => Awaitable<Partial<PluginMessage> | string | undefined> | Awaitable<void>;

export type ReplyHook = (
  text: string,
  config: PluginConfig,
) => Awaitable<string | undefined> | Awaitable<void>;

export interface PluginApi {
  registerProvider(id: string, name: string, provider: PluginProviderClass): void;
  registerCommand(name: string, description: string, handler: CommandHandler): void;
  registerTool(tool: PluginTool, execute: ToolHandler): void;
  /** Before the user's message is saved and sent. */
  onBeforeMessage(hook: MessageHook): void;
  /** Before the reply that ends a turn is saved. */
  onAfterMessage(hook: ReplyHook): void;
}

/** A plugin package's default export. */
export type Plugin = (api: PluginApi) => Awaitable<void>;
