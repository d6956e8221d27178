/** The shape of `config.json` and of a project's `settings.local.json`. */

import * as z from 'zod/mini';
import { isRecord } from '../platform/records.ts';
import { THEMES } from '../protocol/chat.ts';
import { EFFORTS, modelInfoSchema } from '../protocol/models.ts';
import { languageServersSchema } from './diagnostics-settings.ts';
import { criticSettingsSchema, helperModelSchema } from './helper-settings.ts';
import { hookSettingsSchema } from './hook-settings.ts';
import { imageSettingsSchema } from './image-settings.ts';
import { DIALECT_NAMES } from './tool-names.ts';
import { voiceSettingsSchema } from './voice-settings.ts';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const effort = z.optional(z.enum(EFFORTS));
const count = z.optional(z.int().check(z.positive()));
const list = z.optional(z.array(z.string()));

export const STYLES = ['normal', 'explanatory', 'formal', 'concise'] as const;

export const providerSettingsSchema = z.looseObject({
  baseUrl: text,
  targetPort: z.optional(z.union([z.string(), z.int()])),
  headers: z.optional(z.record(z.string(), z.string())),
  contextWindow: count,
  silenceTimeoutSeconds: count,
});

export const permissionSettingsSchema = z.object({
  allow: list,
  ask: list,
  deny: list,
  protectedPaths: list,
});

/** Loopback is opened one port at a time. */
const HOST = /^(?!(localhost|127\.0\.0\.1)$)(\*\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?$/i;

const host = z
  .string()
  .check(z.regex(HOST, 'Expected a host such as example.com, *.example.com or localhost:5432'));

/** Both lists add to what the sandbox allows by itself. */
export const sandboxSettingsSchema = z.object({
  allowedHosts: z.optional(z.array(host)),
  writablePaths: z.optional(z.array(z.string().check(z.minLength(1, 'Expected a path')))),
});

/** Loose, because a file may hold the keys of plugins and of other releases. */
export const settingsSchema = z.looseObject({
  provider: text,
  model: text,
  apiKey: text,
  providers: z.optional(z.record(z.string(), providerSettingsSchema)),
  lmStudioBaseUrl: text,
  llamaCppBaseUrl: text,
  qwenBaseUrl: text,
  authType: z.optional(z.enum(['api_key', 'oauth'])),
  /** By `provider/model`, over the catalogue. */
  models: z.optional(z.record(z.string(), modelInfoSchema)),
  fallbacks: z.optional(z.array(z.string())),
  maxCost: z.optional(z.number().check(z.nonnegative())),
  effort,
  claudeEffort: effort,
  openaiCodexEffort: effort,
  geminiFreeTier: flag,
  debug: flag,
  useExtendedCache: flag,
  planMode: flag,
  askMode: flag,
  yolo: flag,
  /** Lets a change run when no checkpoint can be taken. */
  allowWithoutUndo: flag,
  useBananaGuard: flag,
  usePatchFile: flag,
  /** Whose names and arguments the tools have. By default the model's id chooses. */
  dialect: z.optional(z.enum(['auto', ...DIALECT_NAMES])),
  useMarkedTerminal: flag,
  theme: z.optional(z.enum(THEMES)),
  /** Of the interface, and of replies: a code such as `ko`, or a name. */
  language: text,
  style: z.optional(z.enum(STYLES)),
  securityMode: flag,
  skillCreatorMode: flag,
  showTokenCount: flag,
  plainScreen: flag,
  notifications: flag,
  autoTitle: flag,
  autoCompact: flag,
  autoFeedWorkspace: flag,
  /** Whether the files of Claude Code, Codex and Gemini CLI are read. */
  importOtherAgents: flag,
  useMemory: flag,
  useUltraMemory: flag,
  ultraMemoryEnabledAt: text,
  usePuppeteerFetch: flag,
  /** The Chrome or Chromium that renders pages. */
  browserPath: text,
  betaTools: list,
  hooks: z.optional(hookSettingsSchema),
  voice: z.optional(voiceSettingsSchema),
  imageGen: z.optional(imageSettingsSchema),
  subagent: z.optional(helperModelSchema),
  critic: z.optional(criticSettingsSchema),
  autoReview: flag,
  api: z.optional(z.object({ allowedOrigins: list, allowedHosts: list })),
  remote: z.optional(z.object({ relayUrl: text })),
  remoteUuid: text,
  useDiagnostics: flag,
  languageServers: z.optional(languageServersSchema),
  /** The command that must pass before a turn that changed files is finished. */
  check: text,
  checkAlways: flag,
  checkRounds: z.optional(z.int().check(z.nonnegative())),
  checkTimeoutSeconds: count,
  prove: flag,
  maxSteps: count,
  permissions: z.optional(permissionSettingsSchema),
  sandbox: z.optional(sandboxSettingsSchema),
});

export type Settings = z.infer<typeof settingsSchema>;
export type PermissionSettings = z.infer<typeof permissionSettingsSchema>;

/** Objects merge deeply; arrays and plain values are replaced. */
function mergeSettings<Shape extends Record<string, unknown>>(base: Shape, over: Shape): Shape {
  const merged = Object.entries(over).map(([key, value]) => {
    const under = base[key];

    return [key, isRecord(value) && isRecord(under) ? mergeSettings(under, value) : value];
  });

  return { ...base, ...Object.fromEntries(merged) };
}

/** Like `mergeSettings`, but deny and ask rules and protected paths add up, so that no file can take a guard away. */
export function layerSettings(base: Settings, over: Settings): Settings {
  const merged = mergeSettings(base, over);

  for (const list of ['deny', 'ask', 'protectedPaths'] as const) {
    const [under, added] = [base, over].map(({ permissions }) => permissions?.[list]);

    if (under && added) {
      merged.permissions = { ...merged.permissions, [list]: [...new Set([...under, ...added])] };
    }
  }

  return merged;
}
