/** What we ask of an external engine, and what cannot be asked of one. */

import type { EngineOptions } from '../../engine/configuration/options.ts';
import type { Session } from '../../engine/session.ts';
import type { Prompt } from '../../protocol/chat.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Params } from '../../protocol/stdio-wire.ts';

function unsupported(what: string): BananaError {
  return new BananaError('unsupported', `${what} cannot be used with an external engine.`);
}

/** To ignore these would leave the user believing in a protection that is not there. */
export function refuseUnsupportedFlags({ sandbox, check, prove }: EngineOptions): void {
  if (sandbox || check || prove) {
    throw unsupported(sandbox ? '--sandbox' : check ? '--check' : '--prove');
  }
}

export function chatStartOf(
  { configuration, permissionState: { mode }, workspace }: Session,
  prompt: Prompt,
): Params<'chat.start'> {
  const { options, language } = configuration;

  if (prompt.attempts || prompt.images?.length) {
    throw unsupported(prompt.attempts ? '--attempts' : 'An image');
  }

  if (mode === 'security' || mode === 'skill-creator') {
    throw unsupported(`The ${mode} mode`);
  }

  return {
    message: prompt.text,
    work_dir: workspace.root,
    prompt_type: mode,
    metadata: {
      os: process.platform,
      arch: process.arch,
      shell: options.host.env.SHELL ?? '',
      language,
      literal: prompt.literal,
    },
  };
}
