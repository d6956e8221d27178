/** Puts findings into words, for the questions and for `/import`. */

import { basename } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { Say } from '../../i18n/language.ts';
import { displayPath, isDirectory, isWithin, namesIn } from '../../platform/paths.ts';
import type { Definitions, Offer, Source } from './findings.ts';

export interface Line {
  source: Source;
  text: string;
}

export function nameOf({ origin, options }: Configuration, name: string): string {
  const { home } = options.host;

  if (isWithin(origin, name)) {
    return displayPath({ root: origin, home }, name);
  }

  return isWithin(home, name) ? `~${name.slice(home.length)}` : name;
}

export function describeOffer({ source, kind, label }: Offer, say: Say): Line {
  const texts = {
    allow: say('allow {0}', label),
    hook: say('hook {0}', label),
    server: say('MCP server {0}', label),
  };

  return { source, text: texts[kind] };
}

export function describeDefinitions({ source, kind, path }: Definitions, say: Say): Line {
  const entries = isDirectory(path) ? namesIn(path).sort() : undefined;
  const names = (entries && !entries.includes('SKILL.md') ? entries : [basename(path)])
    .filter((name) => !name.startsWith('.'))
    .map((name) => name.replace(/\.md$/i, ''))
    .join(', ');
  const texts: Record<string, string> = {
    commands: say('commands: {0}', names),
    skills: say('skills: {0}', names),
    agents: say('sub-agents: {0}', names),
  };

  return { source, text: texts[kind] ?? names };
}

/** A line break in a file's text is spelled out, so that it cannot pass for a line of ours. */
export function listBySource(configuration: Configuration, lines: readonly Line[]): string[] {
  const groups = new Map<string, string[]>();

  for (const { source, text } of lines) {
    const group = groups.get(source.name) ?? [nameOf(configuration, source.name)];

    group.push(`  ${text}`);
    groups.set(source.name, group);
  }

  return [...groups.values()].flat().map((line) => line.replaceAll('\n', '\\n'));
}
