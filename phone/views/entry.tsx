import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { FeedEntry } from '../../src/remote/feed.ts';
import type { Outcome } from '../../src/remote/payloads.ts';
import { diffSize } from '../text/diff.ts';
import { renderMarkdown } from '../text/markdown.ts';
import { visibleLine } from '../text/visible.ts';
import { ActionBody } from './action.tsx';
import { Icon } from './icon.tsx';

/** A longer diff starts folded. */
const MAX_UNFOLDED_CHANGES = 12;

const OUTCOMES: Record<Outcome, string> = {
  approved: 'Approved on the phone',
  denied: 'Denied on the phone',
  elsewhere: 'Closed on the computer',
};

function Reply({ markdown }: { markdown: string }): JSX.Element {
  const element = useRef<HTMLElement>(null);

  useLayoutEffect(() => element.current?.replaceChildren(renderMarkdown(markdown)), [markdown]);

  return <article class="reply" ref={element} />;
}

function Call({ action, agent, state, outcome }: FeedEntry & { kind: 'call' }): JSX.Element {
  const size = action.diff ? diffSize(action.diff) : undefined;
  const [isOpen, setOpen] = useState(size !== undefined && size.added + size.removed <= MAX_UNFOLDED_CHANGES);
  const remarks = [agent && `By ${visibleLine(agent)}`, outcome && OUTCOMES[outcome]].filter(Boolean);

  return (
    <details class={`call ${state}`} open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name={state} label={state} />
        <div class="grow">
          <div class="row">
            <strong class="one-line">{visibleLine(action.title)}</strong>
            <code class="grow one-line">{visibleLine(action.subject)}</code>
          </div>
          {remarks.length > 0 && <p class="muted one-line">{remarks.join(' · ')}</p>}
        </div>
        {size && (
          <span class="size">
            <ins>+{size.added}</ins> <del>−{size.removed}</del>
          </span>
        )}
      </summary>
      {isOpen && <ActionBody action={action} />}
    </details>
  );
}

function draw(entry: FeedEntry): JSX.Element {
  switch (entry.kind) {
    case 'reply':
      return <Reply markdown={entry.markdown} />;
    case 'call':
      return <Call {...entry} />;
    case 'turn_end':
      return (
        <p class="muted note">
          {entry.outcome === 'interrupted' ? 'Stopped.' : 'The turn failed. The terminal says why.'}
        </p>
      );
  }
}

/** An entry is never changed in place, so one that is the same is not drawn again. */
export function Entry({ entry }: { entry: FeedEntry }): JSX.Element {
  return useMemo(() => draw(entry), [entry]);
}
