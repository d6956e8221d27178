import type { JSX } from 'preact';
import type { ApprovalRequest } from '../../../src/remote/payloads.ts';
import type { PhoneLink } from '../../../src/remote/phone/link.ts';
import { actionName, say } from '../../language.ts';
import { visibleCode, visibleLine } from '../../text/visible.ts';
import { Problem } from '../frame.tsx';
import { ActionBody } from './action.tsx';
import { useAnswering, useTyped } from './answering.ts';
import { TextBox } from './text-box.tsx';

const RISKS = { low: say('low risk'), medium: say('medium risk'), high: say('high risk') };

interface Props {
  link: PhoneLink;
  request: ApprovalRequest;
  /** Whether a denial may say why. */
  takesReason: boolean;
}

/** Nothing in it is folded or scrolls by itself, and the buttons come last: all of it passes the eye first. */
export function RequestCard({ link, request, takesReason }: Props): JSX.Element {
  const { action, reason, risk } = request;
  const { isDisabled, problem, send } = useAnswering();
  const [objection, setObjection] = useTyped(request.id);
  const typed = objection?.trim() || undefined;

  return (
    <section class="card request" aria-label={say('Request')}>
      <div class="row">
        <h2 class="grow">{visibleLine(actionName(action.title))}</h2>
        <span class={`risk ${risk}`}>{RISKS[risk]}</span>
      </div>
      <ActionBody action={action} />
      {reason && <p class="muted">{visibleCode(reason)}</p>}
      {action.partial && <p class="muted">{say('It can be approved only on the computer.')}</p>}
      {objection !== undefined && (
        <TextBox
          label={say('What should it do instead?')}
          value={objection}
          onChange={setObjection}
          takesFocus={!typed}
        />
      )}
      <Problem text={problem} />
      <div class="choices">
        <button
          type="button"
          class="danger"
          disabled={isDisabled}
          onClick={() => send(link.answer(request, 'deny', typed))}
        >
          {say('Deny')}
        </button>
        {!action.partial && (
          <button
            type="button"
            class="primary"
            disabled={isDisabled || typed !== undefined}
            onClick={() => send(link.answer(request, 'approve'))}
          >
            {say('Approve')}
          </button>
        )}
      </div>
      {takesReason && objection === undefined && (
        <button type="button" class="small quiet" onClick={() => setObjection('')}>
          {say('Deny with a reason')}
        </button>
      )}
    </section>
  );
}
