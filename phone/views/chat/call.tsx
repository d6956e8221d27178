/** A tool call, running or ended, as a row that unfolds. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { CallDisplay, Task } from '../../../src/protocol/messages.ts';
import type { Entry } from '../../../src/remote/messages.ts';
import { actionName, say } from '../../language.ts';
import { diffSize } from '../../text/diff.ts';
import { visibleLine, visibleOutput, visibleProse } from '../../text/visible.ts';
import { Icon } from '../icon.tsx';
import { ActionBody } from './action.tsx';

/** A longer diff starts folded. */
const MAX_UNFOLDED_CHANGES = 12;
const LIVE_OUTPUT_LINES = 6;

const STATES = {
  running: say('Running'),
  waiting: say('Waiting'),
  done: say('Done'),
  failed: say('Failed'),
  denied: say('Denied'),
};

const APPROVALS = {
  allowed: { phone: say('Approved on the phone'), computer: say('Approved on the computer') },
  denied: { phone: say('Denied on the phone'), computer: say('Denied on the computer') },
};

interface Props {
  display: CallDisplay;
  state: keyof typeof STATES;
  output: string;
  /** The label of the sub-agent that made it. */
  agent?: string;
  approval?: Entry['approval'];
  /** Why the user denied it. */
  reason?: string;
}

export function Size({ added, removed }: { added: number; removed: number }): JSX.Element {
  return (
    <span class="size">
      <ins>+{added}</ins> <del>−{removed}</del>
    </span>
  );
}

function Tasks({ tasks }: { tasks: Task[] }): JSX.Element {
  return (
    <ul class="tasks">
      {tasks.map(({ text, status }, index) => (
        <li key={index} class={status}>
          {visibleProse(text)}
        </li>
      ))}
    </ul>
  );
}

export function Call({ display, state, output, agent, approval, reason }: Props): JSX.Element {
  const { title, subject, diff, tasks } = display;
  const size = diff ? diffSize(diff) : undefined;
  const isSmallChange = state === 'done' && size && size.added + size.removed <= MAX_UNFOLDED_CHANGES;
  const [isOpen, setOpen] = useState(Boolean(isSmallChange || tasks));
  const shownOutput = visibleOutput(output);
  const remarks = [
    agent && say('By {0}', visibleLine(agent)),
    approval && APPROVALS[approval.decision][approval.by],
    approval && state === 'failed' && STATES.failed,
    reason && `“${visibleProse(reason)}”`,
  ].filter(Boolean);

  return (
    <div class="call">
      <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <Icon name={state} label={STATES[state]} />
          <div class="grow">
            <div class="row">
              <strong class="one-line">{visibleLine(actionName(title))}</strong>
              <code class="grow one-line">{visibleLine(subject)}</code>
            </div>
            {remarks.length > 0 && <p class="muted">{remarks.join(' · ')}</p>}
          </div>
          {size && <Size {...size} />}
        </summary>
        {isOpen && (
          <div class="shown">
            {tasks ? <Tasks tasks={tasks} /> : <ActionBody action={display} />}
            {shownOutput && !tasks && !(diff && state === 'done') && <pre class="output">{shownOutput}</pre>}
          </div>
        )}
      </details>
      {state === 'running' && !isOpen && shownOutput && (
        <pre class="output">{shownOutput.split('\n').slice(-LIVE_OUTPUT_LINES).join('\n')}</pre>
      )}
    </div>
  );
}
