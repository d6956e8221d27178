/** Which languages have servers, and how each server is started. */
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import type { KNOWN_LANGUAGES, LanguageServerSettings } from '../../config/diagnostics-settings.ts';

export interface Program extends Omit<LanguageServerSettings, 'command'> {
  command: string;
  /** Whether the file that has this name is really the server. */
  accepts?(path: string): boolean;
}

export interface Language {
  name: string;
  /** The protocol's name for the language, by file extension. */
  ids: Record<string, string>;
  /** In order of preference. */
  programs: Program[];
  isConfigured: boolean;
}

const FIRST_TYPESCRIPT_WITH_SERVER = 7;

/** Package managers make `tsc` a link into the package, or a script in `.bin` beside it. */
function hasServer(tsc: string): boolean {
  try {
    const manifest = [join(dirname(tsc), '../typescript'), join(realpathSync(tsc), '../..')]
      .map((folder) => join(folder, 'package.json'))
      .find(existsSync);
    const { version } = JSON.parse(readFileSync(manifest ?? '', 'utf8'));

    return Number.parseInt(version, 10) >= FIRST_TYPESCRIPT_WITH_SERVER;
  } catch {
    return false;
  }
}

function named(id: string, extensions: string[]): Record<string, string> {
  return Object.fromEntries(extensions.map((extension) => [extension, id]));
}

const KNOWN: Record<(typeof KNOWN_LANGUAGES)[number], Pick<Language, 'ids' | 'programs'>> = {
  typescript: {
    ids: {
      ...named('typescript', ['.ts', '.mts', '.cts']),
      ...named('javascript', ['.js', '.mjs', '.cjs']),
      '.tsx': 'typescriptreact',
      '.jsx': 'javascriptreact',
    },
    // Left to themselves, both would download type packages.
    programs: [
      {
        command: 'tsc',
        args: ['--lsp', '--stdio'],
        accepts: hasServer,
        settings: { typescript: { disableAutomaticTypeAcquisition: true } },
      },
      {
        command: 'typescript-language-server',
        args: ['--stdio'],
        initializationOptions: {
          disableAutomaticTypingAcquisition: true,
          tsserver: { useSyntaxServer: 'never' },
        },
      },
    ],
  },
  python: {
    ids: named('python', ['.py', '.pyi']),
    programs: [
      { command: 'pyright-langserver', args: ['--stdio'] },
      { command: 'basedpyright-langserver', args: ['--stdio'] },
      { command: 'pylsp' },
    ],
  },
  go: {
    ids: named('go', ['.go']),
    // Its usual delay would bring the errors of other packages a second after the rest.
    programs: [{ command: 'gopls', settings: { gopls: { diagnosticsDelay: '0s' } } }],
  },
  rust: {
    ids: named('rust', ['.rs']),
    // `cargo check` reads the disk, so it cannot tell of the text before an edit.
    programs: [{ command: 'rust-analyzer', initializationOptions: { checkOnSave: false } }],
  },
  c: {
    ids: { ...named('c', ['.c']), ...named('cpp', ['.h', '.cc', '.cpp', '.cxx', '.hh', '.hpp', '.hxx']) },
    // The index would be written into the project.
    programs: [{ command: 'clangd', args: ['--background-index=false'] }],
  },
};

/** The user's own languages come first, so that they can take an extension from a known one. */
export function listLanguages(settings: Record<string, LanguageServerSettings> = {}): Language[] {
  const known = new Map(Object.entries(KNOWN));
  const names = [...Object.keys(settings).filter((name) => !known.has(name)), ...known.keys()];

  return names
    .filter((name) => settings[name]?.enabled !== false)
    .map((name) => {
      const { command, extensions, ...overrides } = settings[name] ?? {};
      const { ids = {}, programs = [] } = known.get(name) ?? {};
      const chosen = extensions?.map((extension) => extension.toLowerCase().replace(/^\*?\.?/, '.'));

      return {
        name,
        ids: chosen
          ? Object.fromEntries(chosen.map((extension) => [extension, ids[extension] ?? name]))
          : ids,
        programs: (command ? [{ command }] : programs).map((program) => ({ ...program, ...overrides })),
        isConfigured: name in settings,
      };
    });
}

export function languageIdOf({ ids }: Language, path: string): string | undefined {
  return ids[extname(path).toLowerCase()];
}
