/** The line above the composer, and the sheet that it opens: mode, jobs, cost and undo. */
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Mode } from '../../../src/protocol/chat.ts';
import { countRunning, type JobInfo } from '../../../src/protocol/jobs.ts';
import { costInWords } from '../../../src/protocol/spending.ts';
import type { PhoneChat } from '../../../src/remote/phone/view.ts';
import { say } from '../../language.ts';
import { timeInWords } from '../../text/time.ts';
import { visibleLine } from '../../text/visible.ts';
import { Icon } from '../icon.tsx';

const MODES: { mode: Mode; name: string; hint: string }[] = [
  { mode: 'agent', name: say('Agent'), hint: say('Work with every tool') },
  { mode: 'plan', name: say('Plan'), hint: say('Plan before any edit') },
  { mode: 'ask', name: say('Ask'), hint: say('Explain, and change nothing') },
  { mode: 'security', name: say('Security'), hint: say('Look for security flaws') },
  { mode: 'skill-creator', name: say('Skill creator'), hint: say('Write a new skill') },
];

interface Props {
  chat: PhoneChat;
  setMode(mode: Mode): void;
  /** Absent while it cannot be done. */
  undo?(): void;
}

function Job({ command, state, startedAt, exitCode }: JobInfo): JSX.Element {
  const ending = exitCode === 0 ? 'done' : 'failed';
  const words = {
    running: say('since {0}', timeInWords(Date.parse(startedAt))),
    exited: say('exit {0}', exitCode ?? '?'),
    stopped: say('Stopped'),
  };

  return (
    <div class="row job">
      <Icon name={state === 'running' ? state : ending} />
      <code class="grow one-line">{visibleLine(command)}</code>
      <span class="muted">{words[state]}</span>
    </div>
  );
}

export function StatusLine({ chat, setMode, undo }: Props): JSX.Element {
  const { status, jobs } = chat.state;
  const { tokens, window } = status.context;
  const sheet = useRef<HTMLDialogElement>(null);
  const current = MODES.find(({ mode }) => mode === (status.mode === 'code' ? 'agent' : status.mode));
  const running = countRunning(jobs);
  const { spending } = status;
  const cost = spending.requests > spending.unpriced ? costInWords(spending, say) : '';

  return (
    <>
      <button
        type="button"
        class="status quiet"
        aria-haspopup="dialog"
        onClick={() => sheet.current?.showModal()}
      >
        <span class="chip">{current?.name} ▾</span>
        {status.yolo && <span class="chip bad">YOLO</span>}
        {running > 0 && (
          <span class="chip good">{running === 1 ? say('1 job') : say('{0} jobs', running)}</span>
        )}
        <span class="grow one-line">{[visibleLine(status.model), cost].filter(Boolean).join(' · ')}</span>
      </button>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: a dialog closes on Escape by itself */}
      <dialog ref={sheet} aria-label={say('This chat')} onClick={() => sheet.current?.close()}>
        <h2>{say('Mode')}</h2>
        <div class="list">
          {MODES.map(({ mode, name, hint }) => (
            <button
              key={mode}
              type="button"
              class="row"
              aria-pressed={mode === current?.mode}
              disabled={chat.presence !== 'open'}
              onClick={() => setMode(mode)}
            >
              <span class="grow">
                {name} <small class="muted">{hint}</small>
              </span>
              {mode === current?.mode && <Icon name="done" />}
            </button>
          ))}
        </div>
        {jobs.length > 0 && <h2>{say('Jobs')}</h2>}
        {jobs.map((job) => (
          <Job key={job.number} {...job} />
        ))}
        <p class="muted">
          {say('Cost: {0}.', costInWords(spending, say))}{' '}
          {window && say('The context is {0}% full.', Math.round((100 * tokens) / window))}
        </p>
        <div class="choices">
          <button type="button" disabled={!undo} onClick={undo}>
            {say('Undo last turn')}
          </button>
          <button type="button">{say('Close')}</button>
        </div>
      </dialog>
    </>
  );
}
