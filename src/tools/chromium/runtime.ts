/** Finds a browser and the Puppeteer that drives it, and installs whichever is missing. */

import { accessSync, constants, existsSync, readFileSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { isAbsolute, join } from 'node:path';
import type { PuppeteerNode } from 'puppeteer-core';
import type { RunContext } from '../../agent/tool.ts';
import type { Say } from '../../i18n/language.ts';
import { AS_NODE } from '../../platform/as-node.ts';
import { expandHome, isDirectory, programAt, searchFolders } from '../../platform/paths.ts';
import { IS_WINDOWS } from '../../platform/windows/names.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { exclusively, type FetchOptions } from '../../providers/embedded/fetching.ts';
import { installPackages, runInstaller, type Site } from '../../providers/installer.ts';

const PUPPETEER_VERSION = '24.43.1';

/** The build that this Puppeteer is made for. */
const HEADLESS_SHELL = 'chrome-headless-shell@148.0.7778.97';

const NAMES = ['google-chrome', 'google-chrome-stable', 'chromium', 'chromium-browser', 'chrome'];
const WINDOWS_PROGRAMS = ['Google/Chrome/Application/chrome.exe', 'Microsoft/Edge/Application/msedge.exe'];
const MAC_APPLICATIONS = ['Google Chrome', 'Chromium'];

export interface BrowserRuntime {
  puppeteer: PuppeteerNode;
  path: string;
  isShell: boolean;
  alternative: string;
}

export interface BrowserOptions {
  configDirectory: string;
  home: string;
  env: Environment;
  browserPath: string | undefined;
  say: Say;
  /** What can be done without a browser, to end an error with. */
  alternative: string;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);

    return !isDirectory(path);
  } catch {
    return false;
  }
}

function installedBrowser({ browserPath, env, home }: BrowserOptions): string | undefined {
  const onPath = (name: string): string[] =>
    searchFolders(env).flatMap((folder) => programAt(join(folder, name)) ?? []);

  if (browserPath) {
    const named = expandHome(browserPath, home);
    const found = (isAbsolute(named) ? [named] : onPath(named)).find(isProgram);

    if (!found) {
      throw new BananaError(
        'config',
        `browserPath is ${browserPath}, which is not a program. Mend or remove it.`,
      );
    }

    return found;
  }

  const applications = ['/', home].flatMap((base) =>
    MAC_APPLICATIONS.map((name) => join(base, 'Applications', `${name}.app`, 'Contents/MacOS', name)),
  );

  const onWindows = [env.PROGRAMFILES, env['ProgramFiles(x86)'], env.LOCALAPPDATA].flatMap((base) =>
    base ? WINDOWS_PROGRAMS.map((name) => join(base, name)) : [],
  );

  return [...NAMES.flatMap(onPath), ...(IS_WINDOWS ? onWindows : applications)].find(isProgram);
}

/** Does `work` unless the file `marker` shows that it has been done. The marker keeps its result. */
async function doOnce(
  marker: string,
  options: FetchOptions,
  work: (signal: AbortSignal) => Promise<string>,
): Promise<string> {
  if (!existsSync(marker)) {
    await exclusively(marker, options, async ({ signal }) => {
      if (!existsSync(marker)) {
        await writeFile(marker, await work(signal));
      }
    });
  }

  return readFileSync(marker, 'utf8');
}

async function installPuppeteer(site: Site): Promise<string> {
  // What an interrupted npm leaves behind can pass for a whole package.
  await rm(join(site.cwd, 'node_modules'), { recursive: true, force: true });
  await writeFile(join(site.cwd, 'package.json'), '{ "private": true }\n');
  await installPackages('Puppeteer', [`puppeteer-core@${PUPPETEER_VERSION}`], site);

  return '';
}

/** Resolves to the browser's path. */
async function downloadBrowser(site: Site): Promise<string> {
  const browsers = join(site.cwd, 'browsers');
  const downloader = join(site.cwd, 'node_modules/@puppeteer/browsers/lib/cjs/main-cli.js');

  await rm(browsers, { recursive: true, force: true });

  const output = await runInstaller(
    process.execPath,
    [downloader, 'install', HEADLESS_SHELL, '--path', browsers, '--format', '{{path}}'],
    { ...site, env: { ...site.env, ...AS_NODE } },
    (why) => `No browser could be downloaded (${why}). Install Chrome or Chromium, or ${site.alternative}.`,
  );

  return output.trim().split('\n').at(-1) ?? '';
}

async function install(browser: BrowserOptions, options: FetchOptions): Promise<BrowserRuntime> {
  const { configDirectory, env, say, alternative } = browser;
  const folder = join(configDirectory, 'puppeteer-runtime');
  const site = { cwd: folder, env, alternative };
  const installed = installedBrowser(browser);

  await mkdir(folder, { recursive: true, mode: 0o700 });
  await doOnce(join(folder, `puppeteer-core@${PUPPETEER_VERSION}.installed`), options, (signal) => {
    options.onProgress({ label: say('Installing Puppeteer') });

    return installPuppeteer({ ...site, signal });
  });

  const path =
    installed ??
    (await doOnce(join(folder, `${HEADLESS_SHELL}.installed`), options, (signal) => {
      options.onProgress({ label: say('Downloading a browser') });

      return downloadBrowser({ ...site, signal });
    }));

  return {
    puppeteer: createRequire(join(folder, '/'))('puppeteer-core'),
    path,
    isShell: !installed,
    alternative,
  };
}

/** Shows the progress of whatever has to be installed first. */
export function browserRuntime(
  browser: BrowserOptions,
  { signal, emit }: RunContext,
): Promise<BrowserRuntime> {
  return install(browser, { signal, onProgress: (progress) => emit({ type: 'progress', progress }) }).finally(
    () => emit({ type: 'progress', progress: null }),
  );
}
