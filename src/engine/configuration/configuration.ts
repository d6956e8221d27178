/** Loads the settings files for a run. Until a project's files are trusted, only what restricts counts. */

import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { BanyaSettings } from '../../config/banya.ts';
import type { Hook, HookEvent } from '../../config/hook-settings.ts';
import { readProjectGrants } from '../../config/project-grants.ts';
import type { Change } from '../../config/save.ts';
import { layerSettings, type PermissionSettings, type Settings } from '../../config/settings.ts';
import { readSettingsFile, type SettingsFile, userSettingsPath } from '../../config/settings-file.ts';
import { chooseLanguage, type Language, loadLanguage, type Say, sayInEnglish } from '../../i18n/language.ts';
import { type Directories, findDirectories, productVariable } from '../../platform/environment.ts';
import type { Mode, Preferences } from '../../protocol/chat.ts';
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Ask } from '../../protocol/questions.ts';
import type { Vendor } from '../../providers/provider.ts';
import { type Isolation, originalOf } from '../../workspace/bounds/isolation.ts';
import { type Imported, NOTHING_IMPORTED } from './imported.ts';
import { loadVendors } from './known-vendors.ts';
import type { EngineOptions, ModelChoice } from './options.ts';
import { mergeProjectFiles, type ProjectFile, readProjectFiles, restrictionsOf } from './project-settings.ts';

export const MODE_FLAGS = [
  ['askMode', 'ask'],
  ['planMode', 'plan'],
  ['securityMode', 'security'],
  ['skillCreatorMode', 'skill-creator'],
] as const;

/** What a client has changed for this engine alone. It beats the flags and the files. */
export interface Adjustments {
  /** Whole top-level keys, but for those that `model` stands for. */
  settings: Settings;
  /** Takes the place of the flags and the environment. */
  model?: ModelChoice;
  /** The key that the client last sent, which it may save later. */
  typedKey?: string;
  mode?: Mode;
}

interface Files {
  user: SettingsFile;
  banya: BanyaSettings | undefined;
  trusted?: ProjectFile[];
  untrusted?: ProjectFile[];
}

export class Configuration {
  say: Say = sayInEnglish;
  adjustments: Adjustments = { settings: {} };
  /** Plugins add to these. */
  vendors: readonly Vendor[] = [];
  /** Set by the feature that reads other agents' files, before the others start. */
  imported: Imported = NOTHING_IMPORTED;
  stored: SettingsFile;
  /** From the environment, until the user chooses another. */
  languageOfRun: string | undefined;
  readonly banya: BanyaSettings | undefined;
  /** The trusted ones, the outermost first. */
  readonly projectFiles: readonly ProjectFile[];
  /** `projectFiles` as one. */
  readonly project: SettingsFile | undefined;
  readonly untrustedFiles: readonly ProjectFile[];

  constructor(
    readonly options: EngineOptions,
    /** The workspace, with symlinks resolved. */
    readonly root: string,
    readonly directories: Directories,
    { user, banya, trusted = [], untrusted = [] }: Files,
  ) {
    this.stored = user;
    this.languageOfRun = productVariable(options.host.env, 'LANGUAGE');
    this.banya = banya;
    this.projectFiles = trusted;
    this.project = mergeProjectFiles(trusted);
    this.untrustedFiles = untrusted;
  }

  /** The user's file, as adjusted. */
  get user(): SettingsFile {
    return { ...this.stored, settings: { ...this.stored.settings, ...this.adjustments.settings } };
  }

  /** The project's settings over the user's. */
  get settings(): Settings {
    const ofProject = this.project?.settings ?? restrictionsOf(this.untrustedFiles);

    return { ...layerSettings(this.stored.settings, ofProject), ...this.adjustments.settings };
  }

  get yolo(): boolean {
    return this.adjustments.settings.yolo ?? this.options.yolo ?? this.settings.yolo ?? false;
  }

  /** The language that the user has asked for, as they wrote it. */
  get namedLanguage(): string | undefined {
    const { adjustments, languageOfRun, settings, banya } = this;

    return adjustments.settings.language ?? languageOfRun ?? settings.language ?? banya?.language;
  }

  get language(): Language {
    const { env } = this.options.host;

    return chooseLanguage([this.namedLanguage, env.LC_ALL, env.LC_MESSAGES, env.LANG]);
  }

  get preferences(): Preferences {
    const { settings, banya } = this;

    return {
      theme: this.options.theme ?? settings.theme ?? banya?.theme ?? 'dark',
      markdown: settings.useMarkedTerminal ?? true,
      language: this.language,
      showTokenCount: settings.showTokenCount ?? banya?.showTokens ?? false,
      plain: settings.plainScreen ?? false,
      notifications: settings.notifications ?? true,
      maxWidth: banya?.maxWidth,
      historyPath: join(this.directories.data, 'input-history.jsonl'),
    };
  }

  get maxCost(): number | undefined {
    return this.adjustments.settings.maxCost ?? this.options.maxCost ?? this.settings.maxCost;
  }

  /** Other agents' lists are added to ours, so that no file can drop another's deny rules. */
  get rules(): PermissionSettings {
    const { permissions } = this.settings;
    const sources: (PermissionSettings | undefined)[] = [permissions, this.banya, ...this.imported.rules];
    const all = (list: keyof PermissionSettings): string[] => sources.flatMap((each) => each?.[list] ?? []);
    const [ask, protectedPaths] = [all('ask'), all('protectedPaths')];

    return {
      ...(ask.length > 0 && { ask }),
      ...(protectedPaths.length > 0 && { protectedPaths }),
      allow: all('allow'),
      deny: all('deny'),
    };
  }

  /** A project's hooks follow the user's, so that it cannot take a guard away. */
  hooksFor(event: HookEvent): Hook[] {
    const own = [this.user, ...this.projectFiles].map((file) => file.settings.hooks);

    return [...own, ...this.imported.hooks].flatMap((hooks) => hooks?.[event] ?? []);
  }

  /** `resumed` is the mode that a saved chat was last in. */
  startingMode(resumed?: Mode): Mode {
    const flagged = MODE_FLAGS.find(([flag]) => this.settings[flag])?.[1];

    return this.adjustments.mode ?? this.options.mode ?? resumed ?? flagged ?? this.banya?.mode ?? 'agent';
  }

  /** The folder that settings, trust and saved grants belong to: `root`, or what that is a copy of. */
  get origin(): string {
    return originalOf(this.options.worktree, this.root);
  }

  /** The same run in a worktree. Later changes of the settings show through. */
  at(worktree: Isolation): Configuration {
    return Object.create(this, {
      root: { value: join(worktree.copy, worktree.folder) },
      origin: { value: this.origin },
      options: { value: { ...this.options, worktree } },
    });
  }

  /** Changes keys of the user's `config.json`. */
  async save(changes: Change[]): Promise<void> {
    const { updateJsonFile } = await import('../../config/save.ts');

    await updateJsonFile(this.user.path, () => changes);
    await this.reloadUserSettings();
  }

  /** Follows a change of `providers`. Those of plugins stay. */
  async reloadVendors(): Promise<void> {
    const loaded = (await loadVendors(this.settings, this.options.host.env, this.directories)).filter(
      (row) => !(row.givesWay && this.vendors.some(({ id, wire }) => id === row.id && wire === 'own')),
    );

    this.vendors = [
      ...loaded,
      ...this.vendors.filter(({ id }) => !loaded.some((vendor) => vendor.id === id)),
    ];
  }

  async reloadUserSettings(): Promise<void> {
    this.stored = await readSettingsFile(this.stored.path);
    this.say = await loadLanguage(this.language);
  }
}

function findRoot({ host, workspace = '.' }: EngineOptions): string {
  const path = resolve(host.cwd, workspace);

  try {
    if (!statSync(path).isDirectory()) {
      throw new Error('it is not a directory');
    }

    return realpathSync(path);
  } catch (error) {
    const cause = systemCodeOf(error) === 'ENOENT' ? 'it does not exist' : messageOf(error);

    throw new BananaError('not_found', `Cannot work in ${path}: ${cause}.`);
  }
}

/** `own` is the configuration without the project, which has no say in how it is asked about. */
async function askForTrust(own: Configuration, files: readonly ProjectFile[], ask: Ask): Promise<boolean> {
  const { describeChanges } = await import('../../config/changes.ts');
  const say = await loadLanguage(own.language);
  const lines = files.flatMap(({ path, settings }, index) => {
    const above = mergeProjectFiles(files.slice(0, index))?.settings ?? {};
    const changes = describeChanges(layerSettings(own.settings, above), settings, say);

    return changes.length > 0
      ? [say('{0} would change these settings:', path), ...changes]
      : say('{0} would change none of your settings.', path);
  });

  return (
    (await ask({
      kind: 'confirm',
      title: say("Trust this folder's settings?"),
      details: lines.join('\n'),
    })) === true
  );
}

/** Resolves to `null` when the user refuses to trust the folder. `beforeAsking` lets a screen adopt their language. */
export async function loadConfiguration(
  options: EngineOptions,
  ask: Ask,
  warn: (text: string) => void,
  beforeAsking?: (preferences: Preferences) => void,
): Promise<Configuration | null> {
  const root = findRoot(options);
  const directories = findDirectories(options.host);
  const user = await readSettingsFile(userSettingsPath(directories));
  const banya = existsSync(directories.banya)
    ? await (await import('../../config/banya.ts')).readBanyaSettings(directories.banya)
    : undefined;
  const origin = originalOf(options.worktree, root);
  const found = await readProjectFiles(origin);
  const trusted = options.trust || options.interactive ? found : [];
  const untrusted = trusted === found ? [] : found;

  // Grants are read at each call, which is too late to learn that their file is faulty.
  await readProjectGrants(directories, origin);

  if (trusted.length > 0 && !options.trust) {
    const own = new Configuration(options, root, directories, { user, banya });

    beforeAsking?.(own.preferences);

    if (!(await askForTrust(own, trusted, ask))) {
      return null;
    }
  }

  for (const { path } of untrusted) {
    warn(
      `Ignored ${path}, but for its deny rules and protected paths, as there is no terminal to ask for trust. Pass --trust to apply it.`,
    );
  }

  for (const warning of [user, ...trusted].flatMap(({ warnings }) => warnings)) {
    warn(warning);
  }

  const configuration = new Configuration(options, root, directories, { user, banya, trusted, untrusted });

  configuration.vendors = await loadVendors(configuration.settings, options.host.env, directories);
  configuration.say = await loadLanguage(configuration.language);

  return configuration;
}

/** With nobody asked about trust, nobody can refuse it. */
export async function loadWithoutAsking(
  options: EngineOptions,
  warn: (text: string) => void,
): Promise<Configuration> {
  return (await loadConfiguration(
    { ...options, interactive: false },
    async () => null,
    warn,
  )) as Configuration;
}
