import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ApprovalRequest } from '../../src/remote/payloads.ts';
import type { PhoneLink } from '../../src/remote/phone.ts';
import { visibleCode, visibleLine } from '../text/visible.ts';
import { ActionBody } from './action.tsx';
import { Problem } from './frame.tsx';
import { useSending } from './sending.ts';

/** A tap that was meant for the last request must not land on the one that takes its place. */
const SETTLING_MS = 600;

interface Props {
  link: PhoneLink;
  request: ApprovalRequest;
  /** How many more wait behind it. */
  others: number;
}

/** Nothing in it is folded or scrolls by itself, and the buttons come last: all of it passes the eye first. */
export function RequestCard({ link, request, others }: Props): JSX.Element {
  const { action, reason, risk } = request;
  const { isSending, problem, send } = useSending();
  const [isSettled, setSettled] = useState(false);
  const isDisabled = isSending || !isSettled;

  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLING_MS, true);

    return (): void => clearTimeout(timer);
  }, []);

  return (
    <section class="card request" aria-label="Request">
      <div class="row">
        <h2 class="grow">{visibleLine(action.title)}</h2>
        <span class={`risk ${risk}`}>{risk} risk</span>
      </div>
      <ActionBody action={action} />
      {reason && <p class="muted">{visibleCode(reason)}</p>}
      {action.partial && <p class="muted">It can be approved only on the computer.</p>}
      <Problem text={problem} />
      <div class="choices">
        <button
          type="button"
          class="danger"
          disabled={isDisabled}
          onClick={() => send(link.answer(request, 'deny'))}
        >
          Deny
        </button>
        {!action.partial && (
          <button
            type="button"
            class="primary"
            disabled={isDisabled}
            onClick={() => send(link.answer(request, 'approve'))}
          >
            Approve
          </button>
        )}
      </div>
      {others > 0 && <p class="muted note">{others} more waiting</p>}
    </section>
  );
}
