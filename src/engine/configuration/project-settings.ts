/** A project's settings: a file in any folder from the repository's root down to the workspace. */
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Hook, HookEvent } from '../../config/hook-settings.ts';
import { type RuleList, readRule } from '../../config/rules.ts';
import { layerSettings, type Settings } from '../../config/settings.ts';
import { projectSettingsPath, readSettingsFile, type SettingsFile } from '../../config/settings-file.ts';
import { relativeName } from '../../platform/paths.ts';
import { isBareName } from '../../workspace/bounds/protected-paths.ts';
import { foldersDownTo } from '../../workspace/definitions/repository.ts';

export interface ProjectFile extends SettingsFile {
  /** The folder that holds its `.banana`. */
  folder: string;
}

/** The outermost comes first. */
export function foldersWithSettings(workspace: string): string[] {
  return foldersDownTo(workspace).filter((folder) => existsSync(projectSettingsPath(folder)));
}

/** `up` leads from the workspace to the folder that the path starts from. */
function pathFrom(up: string, path: string): string {
  return isAbsolute(path) || path.startsWith('~') ? path : join(up, path);
}

/** For an entry of `protectedPaths`, in which a bare name matches at any depth. */
export function entryFrom(up: string, written: string): string {
  const entry = written.trim();

  return entry && pathFrom(up, isBareName(entry) ? `**/${entry}` : entry);
}

function ruleFrom(up: string, list: RuleList, written: string): string {
  const [rule] = readRule(written, list);

  return rule?.kind === 'path' ? `${rule.access}:${entryFrom(up, rule.path)}` : written;
}

/** Rewrites what is relative to a folder above the workspace, so that it means the same from the workspace. */
function moveDown(settings: Settings, up: string): void {
  const { permissions = {}, sandbox = {}, hooks = {} } = settings;

  permissions.allow &&= permissions.allow.map((rule) => ruleFrom(up, 'allow', rule));
  permissions.ask &&= permissions.ask.map((rule) => ruleFrom(up, 'ask', rule));
  permissions.deny &&= permissions.deny.map((rule) => ruleFrom(up, 'deny', rule));
  permissions.protectedPaths &&= permissions.protectedPaths.map((entry) => entryFrom(up, entry));
  sandbox.writablePaths &&= sandbox.writablePaths.map((path) => pathFrom(up, path));
  settings.check &&= `cd ${up} && ${settings.check}`;

  for (const event of Object.keys(hooks) as HookEvent[]) {
    hooks[event] &&= hooks[event].map((hook): Hook => ({ ...hook, folder: up }));
  }
}

export async function readProjectFiles(workspace: string): Promise<ProjectFile[]> {
  const files: ProjectFile[] = [];

  for (const folder of foldersWithSettings(workspace)) {
    const file = await readSettingsFile(projectSettingsPath(folder));

    if (folder !== workspace) {
      moveDown(file.settings, relativeName(workspace, folder));
    }

    files.push({ ...file, folder });
  }

  return files;
}

/** The files as one, under the path of the nearest. */
export function mergeProjectFiles(files: readonly ProjectFile[]): SettingsFile | undefined {
  const nearest = files.at(-1);

  return nearest && { ...nearest, settings: files.map(({ settings }) => settings).reduce(layerProjects) };
}

/** A model or a key that was given with one provider never applies to another. */
function withoutChoice<Choice extends { provider?: string }>(outer: Choice, inner?: Choice): Choice {
  const isReplaced = inner?.provider !== undefined && inner.provider !== outer.provider;
  const kept = Object.entries(outer).filter(
    ([key]) => !isReplaced || !['model', 'apiKey', 'endpoint'].includes(key),
  );

  return Object.fromEntries(kept) as Choice;
}

function layerProjects(outer: Settings, inner: Settings): Settings {
  const base = withoutChoice(outer, inner);

  base.subagent &&= withoutChoice(base.subagent, inner.subagent);
  base.critic &&= withoutChoice(base.critic, inner.critic);

  return layerSettings(base, inner);
}

/** What holds with no trust, since it can only keep the model from something. */
export function restrictionsOf(files: readonly ProjectFile[]): Settings {
  const { deny, ask, protectedPaths } = mergeProjectFiles(files)?.settings.permissions ?? {};

  return deny || ask || protectedPaths
    ? {
        permissions: {
          ...(deny && { deny }),
          ...(ask && { ask }),
          ...(protectedPaths && { protectedPaths }),
        },
      }
    : {};
}
