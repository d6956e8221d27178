/** Reads a `settings.json` of Claude Code. */

import * as z from 'zod/mini';
import { type HookPlace, readClaudeHooks } from '../../config/claude-hooks.ts';
import { CLAUDE_EVENTS, type HookEvent } from '../../config/hook-settings.ts';
import { readJsonFile, readSettingsText } from '../../config/json-file.ts';
import type { RuleList } from '../../config/rules.ts';
import { tryOr } from '../../platform/fallback.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { type Anchors, translateRule } from './claude-rules.ts';
import type { Findings, Source } from './findings.ts';

const LISTS = ['deny', 'ask', 'allow'] as const;

/** The keys that we follow, or that ask nothing of us. */
const KNOWN_KEYS = [
  ...['$schema', 'permissions', 'hooks', 'disableAllHooks', 'enabledPlugins', 'extraKnownMarketplaces'],
  ...['disabledMcpjsonServers', 'enabledMcpjsonServers', 'enableAllProjectMcpServers'],
];

const rules = z.optional(z.array(z.string()));
const settingsSchema = z.looseObject({
  permissions: z.optional(
    z.looseObject({ deny: rules, ask: z.optional(z.unknown()), allow: z.optional(z.unknown()) }),
  ),
});

export type ClaudeSettings = z.infer<typeof settingsSchema>;

function refusal(cause: string): BananaError {
  return new BananaError(
    'config',
    `${cause} Banana does not start without its deny rules. Mend it, or set "importOtherAgents" to false.`,
  );
}

export async function readClaudeSettings(path: string, findings: Findings): Promise<ClaudeSettings> {
  try {
    return (await readJsonFile(path))?.parse(settingsSchema) ?? {};
  } catch (error) {
    // Without its NULs, UTF-16 can be searched too.
    if (tryOr(() => /deny/i.test(readSettingsText(path)?.replaceAll('\0', '') ?? ''), true)) {
      throw refusal(messageOf(error));
    }

    findings.faults.push(messageOf(error));

    return {};
  }
}

function addRule(findings: Findings, source: Source, list: RuleList, label: string, anchors: Anchors): void {
  const { rules, definition } = translateRule(label, list, anchors);

  if (list === 'allow' && rules.length > 0) {
    findings.offers.push({ source, label, kind: 'allow', rules });
  } else if (list !== 'allow' && (rules.length > 0 || (definition && list === 'deny'))) {
    findings.restrictions.push({ source, label, list, rules, definition });
  } else {
    findings.unsupported.push({ source, label: `${list} ${label}` });
  }
}

export function addRules(
  findings: Findings,
  source: Source,
  settings: ClaudeSettings,
  anchors: Anchors,
): void {
  const { permissions = {} } = settings;
  const otherKeys = [
    ...Object.keys(settings).filter((key) => !KNOWN_KEYS.includes(key)),
    ...Object.keys(permissions).flatMap((key) =>
      LISTS.some((list) => list === key) ? [] : `permissions.${key}`,
    ),
  ];

  findings.unsupported.push(...otherKeys.map((label) => ({ source, label })));

  for (const list of LISTS) {
    for (const label of [permissions[list] ?? []]
      .flat()
      .map(String)
      .filter((rule) => rule.trim() !== '')) {
      try {
        addRule(findings, source, list, label, anchors);
      } catch (error) {
        const cause = `${source.name}: ${messageOf(error)}.`;

        if (list === 'deny') {
          throw refusal(cause);
        }

        findings.unsupported.push({ source, label: `${list} ${label}` });
        // Claude Code saves many an odd allow rule by itself, and without one we only ask more.
        findings.faults.push(...(list === 'ask' ? [cause] : []));
      }
    }
  }
}

export function addHooks(findings: Findings, source: Source, value: unknown, place: HookPlace): void {
  const { hooks, unsupported } = readClaudeHooks(value, place);

  findings.unsupported.push(...unsupported.map((label) => ({ source, label: `hook ${label}` })));

  for (const event of Object.keys(hooks) as HookEvent[]) {
    for (const hook of hooks[event] ?? []) {
      const when = [CLAUDE_EVENTS[event], hook.matcher, hook.claude?.condition].filter(Boolean).join(' ');
      const label = `${when}: ${[hook.command, ...(hook.claude?.args ?? [])].join(' ')}`;

      findings.offers.push({ source, label, kind: 'hook', hooks: { [event]: [hook] } });
    }
  }
}
