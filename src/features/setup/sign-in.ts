/** OpenAI's two ways in: a key, or the ChatGPT login that Codex's own program makes. */

import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Configuration } from '../../engine/configuration/configuration.ts';
import { commandEnvironment } from '../../engine/configuration/keys.ts';
import { sendSignal, startProgram } from '../../platform/programs.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import { loginPath, readLogin } from '../../providers/chatgpt/login-file.ts';
import { CODEX_LOGIN } from '../../providers/failures.ts';
import type { SetupContext } from './context.ts';

const TIME_LIMIT_MINUTES = 5;

export function isSignedIn({ options }: Configuration): Promise<boolean> {
  return readLogin(loginPath(options.host)).then(
    () => true,
    () => false,
  );
}

/** Resolves to the id of the provider that signs in that way. */
export async function askForSignIn({
  configuration: { say },
  ask,
}: SetupContext): Promise<string | undefined> {
  const options = [
    { value: 'openai', label: say('API key'), hint: say('billed by use') },
    {
      value: 'chatgpt',
      label: say('ChatGPT login'),
      hint: say('uses your plan; unofficial, at your own risk'),
    },
  ];

  return (await ask({ kind: 'select', title: say('How do you sign in to OpenAI?'), options })) ?? undefined;
}

/**
 * Shows what the program prints, since that holds the address to open where no browser starts.
 * Resolves to whether it ended well.
 */
export async function runLogin({ configuration, emit, signal }: SetupContext): Promise<boolean> {
  const { say, options } = configuration;
  const [program = '', ...args] = CODEX_LOGIN.split(' ');
  const deadline = AbortSignal.timeout(TIME_LIMIT_MINUTES * 60_000);

  // At home, so that a project's `.npmrc` or packages cannot decide what runs.
  const child = startProgram(program, args, {
    cwd: options.host.home,
    env: commandEnvironment(configuration),
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });

  for (const input of [child.stdout, child.stderr].filter((stream) => stream !== null)) {
    createInterface({ input }).on(
      'line',
      (text) => text.trim() && emit({ type: 'notice', level: 'info', text }),
    );
  }

  emit({ type: 'progress', progress: { label: say('Waiting for you to sign in') } });

  try {
    const [code] = await once(child, 'close', { signal: AbortSignal.any([signal, deadline]) });

    return code === 0;
  } catch (error) {
    if (child.pid !== undefined) {
      sendSignal(-child.pid, 'SIGTERM');
    }

    const cause = deadline.aborted ? say('it took over {0} minutes', TIME_LIMIT_MINUTES) : messageOf(error);

    throw new BananaError(
      'auth',
      say('The sign-in did not finish: {0}. Run `{1}` yourself.', cause, CODEX_LOGIN),
    );
  } finally {
    emit({ type: 'progress', progress: null });
  }
}

/** Resolves to false when the user backs out. `isRefused` says that the login which is there did not work. */
export async function ensureLogin(context: SetupContext, isRefused: boolean): Promise<boolean> {
  const { configuration, ask } = context;
  const { say } = configuration;

  if (!isRefused && (await isSignedIn(configuration))) {
    return true;
  }

  const answer = await ask({
    kind: 'select',
    title: say('Sign in to ChatGPT'),
    options: [
      { value: 'run', label: say('Sign in now, in the browser'), hint: say('runs {0}', CODEX_LOGIN) },
      { value: 'done', label: say('I have signed in elsewhere') },
    ],
  });

  if (answer === 'run') {
    await runLogin(context);
  }

  if (answer !== null) {
    await readLogin(loginPath(configuration.options.host));
  }

  return answer !== null;
}
