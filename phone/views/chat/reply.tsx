import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { say } from '../../language.ts';
import { blocksOf, renderMarkdown } from '../../text/markdown.ts';
import { visibleProse } from '../../text/visible.ts';

export function Reply({ markdown }: { markdown: string }): JSX.Element {
  const element = useRef<HTMLElement>(null);

  useLayoutEffect(() => element.current?.replaceChildren(renderMarkdown(markdown)), [markdown]);

  return <article class="reply" ref={element} />;
}

export function StreamingReply({ markdown }: { markdown: string }): JSX.Element {
  return (
    <div class="streaming" aria-busy="true">
      {blocksOf(markdown).map((block, index) => (
        <Reply key={index} markdown={block} />
      ))}
    </div>
  );
}

export function Reasoning({ text, isLive }: { text: string; isLive?: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(false);

  return (
    <details class="reasoning muted" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{isLive ? say('Thinking…') : say('Reasoning')}</summary>
      {isOpen && <p class="thought">{visibleProse(text)}</p>}
    </details>
  );
}
