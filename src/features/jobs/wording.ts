import type { Say } from '../../i18n/language.ts';
import type { JobInfo } from '../../protocol/jobs.ts';

export function stateInWords({ state, exitCode = 0 }: JobInfo, say: Say): string {
  if (state === 'exited') {
    return say('exit code {0}', exitCode);
  }

  return state === 'running' ? say('running') : say('stopped');
}

/** Such as `1  running  2:05  npm run dev`. */
export function jobLine(info: JobInfo, say: Say): string {
  const endedAt = info.endedAt ? Date.parse(info.endedAt) : Date.now();
  const seconds = Math.round((endedAt - Date.parse(info.startedAt)) / 1000);
  const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;

  return [info.number, stateInWords(info, say), time, info.command].join('  ');
}
