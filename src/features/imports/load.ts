/** Surveys, asks, and turns what may be used into what our loaders take. */

import { join, relative } from 'node:path';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { Imported, ImportedRules } from '../../engine/configuration/imported.ts';
import { originalOf } from '../../workspace/bounds/isolation.ts';
import type {
  DefinitionFolder,
  ImportedDefinitions,
} from '../../workspace/definitions/definition-folders.ts';
import { Consent, type ImportServices } from './consent.ts';
import type { Definitions, Findings } from './findings.ts';
import { claudeHome, claudeStatePath, codexHome } from './homes.ts';
import { survey } from './survey.ts';
import { nameOf } from './wording.ts';

export interface Loaded {
  findings: Findings;
  consent: Consent;
  /** What may be used, by the answers so far. */
  usable(): Imported;
}

function definitionsOf({ origin }: Configuration, { findings, consent }: Loaded): ImportedDefinitions {
  const { definitions, restrictions } = findings;

  function folderOf({ kind, plugin, source }: Definitions, path: string): DefinitionFolder {
    return {
      path,
      foreign: {
        prefix: plugin ? `${plugin.name}:` : '',
        variables: { CLAUDE_PROJECT_DIR: source.folder ?? origin, ...plugin?.variables },
        isDenied: (name) =>
          restrictions.some(({ definition }) => definition?.kind === kind && definition.pattern.test(name)),
      },
    };
  }

  return {
    // In a worktree, the files are those of the copy.
    inFolder: (kind, folder, worktree) =>
      definitions
        .filter(
          (each) => each.kind === kind && !each.plugin && each.source.folder === originalOf(worktree, folder),
        )
        .map((each) =>
          folderOf(
            { ...each, source: { ...each.source, folder } },
            join(folder, relative(originalOf(worktree, folder), each.path)),
          ),
        ),
    ofUser: (kind) =>
      definitions
        .filter((each) => each.kind === kind && (each.plugin || each.source.folder === undefined))
        .filter(({ source }) => consent.isTrusted(source))
        .map((each) => folderOf(each, each.path)),
  };
}

function importedFrom(configuration: Configuration, loaded: Loaded): Imported {
  const { findings, consent } = loaded;
  const { host } = configuration.options;
  // They are protected in their usual places, but a variable may have moved them.
  const keyFiles = [
    join(claudeHome(host), '.credentials.json'),
    claudeStatePath(host),
    join(codexHome(host), 'auth.json'),
  ];
  const accepted = findings.offers.filter((offer) => consent.answerTo(offer));

  return {
    rules: [
      ...keyFiles.map((path) => ({ path, protectedPaths: [path] })),
      ...findings.restrictions.map(
        ({ source, list, rules }): ImportedRules => ({ path: source.name, [list]: rules }),
      ),
      ...accepted.flatMap((offer) =>
        offer.kind === 'allow' ? { path: offer.source.name, allow: offer.rules } : [],
      ),
    ],
    hooks: accepted.flatMap((offer) => (offer.kind === 'hook' ? offer.hooks : [])),
    servers: accepted.flatMap((offer) => (offer.kind === 'server' ? offer.server : [])),
    definitions: definitionsOf(configuration, loaded),
  };
}

function describeIgnored(configuration: Configuration, { findings, consent }: Loaded): string[] {
  const { say } = configuration;
  const sources = [
    ...findings.offers.filter((offer) => consent.answerTo(offer) === undefined),
    ...findings.definitions.filter(({ source }) => !consent.isTrusted(source)),
  ].map(({ source }) => source);
  const [ofProject, ofUser] = [true, false].map((isProject) =>
    [
      ...new Set(
        sources
          .filter(({ folder }) => (folder !== undefined) === isProject)
          .map(({ name }) => nameOf(configuration, name)),
      ),
    ].join(', '),
  );

  return [
    ofProject &&
      say('Ignored {0}, but for any deny and ask rules. Pass --trust to use what is there.', ofProject),
    ofUser &&
      say('The hooks, servers and allow rules of {0} are off until you accept them in a chat.', ofUser),
  ].flatMap((text) => text || []);
}

export async function load(services: ImportServices): Promise<Loaded> {
  const { configuration, trust, emit } = services;
  const consent = await Consent.open(services);
  const findings = await survey(configuration, trust.covers);
  const loaded: Loaded = { consent, findings, usable: () => importedFrom(configuration, loaded) };
  const { interactive } = configuration.options;

  if (interactive) {
    await consent.askAbout(findings);
  }

  for (const text of new Set([
    ...findings.faults,
    ...(interactive ? [] : describeIgnored(configuration, loaded)),
  ])) {
    emit({ type: 'notice', level: 'warning', text });
  }

  return loaded;
}
