/** What setting or reading a variable can do to the commands round it. */
import type { Argument } from './parts.ts';

/** The shell or git runs code that these hold or point at. */
const HOLDS_CODE = /^(BASH_ENV|BASH_FUNC_.*|BASH_CMDS|BASH_ALIASES|ENV|PROMPT_COMMAND|PS[0-4]|GIT_CONFIG.*)$/;

/** Programs run the value of these as a command. */
const HOLDS_COMMAND = /(PAGER|EDITOR|VISUAL|BROWSER|ASKPASS|_COMMAND|_CMD|_SSH|_EXTERNAL_DIFF)$/;

/** These choose which programs, libraries, settings or servers a command uses. */
const STEERS = new RegExp(
  [
    '^(LD_|DYLD_|GIT_|BASH|SSH_|NPM_|YARN_|PIP_|UV_|LESS|PERL|RUBY|PYTHON|RUSTC|RUSTUP_|DOCKER_|SSL_|NODE_)',
    '^(IFS|PWD|OLDPWD|CC|CXX|LD|AR|MAKE|MAKEFILES|GLOBIGNORE|EXECIGNORE|POSIXLY_CORRECT|MAGIC|ZDOTDIR)$',
    '(PATH|HOME|SHELL|SHELLOPTS|OPTS?|OPTIONS|FLAGS|CONFIG|RC|PROXY|REGISTRY|WRAPPER|RUNNER|PLUGINS)$',
  ].join('|'),
  'i',
);

const HARMLESS =
  /^(NODE_ENV|NODE_NO_WARNINGS|PYTHON(UNBUFFERED|DONTWRITEBYTECODE|HASHSEED)|GIT_TERMINAL_PROMPT|DEBUG|TZ)$/;

const NO_SECRET = /^(HOME|PWD|OLDPWD|PATH|USER|SHELL|LANG|TERM|TMPDIR|RANDOM|OSTYPE|NODE_ENV|VIRTUAL_ENV)$/;

export type VariableRisk = 'none' | 'steers' | 'command' | 'code';

export function riskOfSetting(name: string, { value }: Argument): VariableRisk {
  if (HOLDS_CODE.test(name)) {
    return 'code';
  }

  if (HOLDS_COMMAND.test(name)) {
    return value === '' || value === 'cat' || value === 'true' ? 'none' : 'command';
  }

  // No list is complete, so a name in the environment's style may hold a plain word but no path or command.
  const isPlain = name === name.toLowerCase() || /^[\w.,:@+-]*$/.test(value ?? '/');
  const isShellVariable = /^[a-z]+$/.test(name);

  return HARMLESS.test(name) || (isPlain && (isShellVariable || !STEERS.test(name))) ? 'none' : 'steers';
}

/** Whether a variable that the line did not set itself could hold a token or password. */
export function mayHoldSecret(name: string): boolean {
  return /^[A-Za-z_]/.test(name) && !NO_SECRET.test(name);
}
