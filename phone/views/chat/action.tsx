/** What a tool call does: its command, diff or details. */
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Action } from '../../../src/remote/payloads.ts';
import { say } from '../../language.ts';
import { diffLines } from '../../text/diff.ts';
import { renderCode } from '../../text/markdown.ts';
import { visibleCode, visibleLine } from '../../text/visible.ts';

/** Lines after these keep their green or red, and get no other colours. */
const MAX_HIGHLIGHTED_LINES = 300;

function Highlighted({ code, language }: { code: string; language: string }): JSX.Element {
  const element = useRef<HTMLElement>(null);

  useLayoutEffect(() => element.current?.replaceChildren(renderCode(code, language)), [code, language]);

  return <code ref={element} />;
}

export function Diff({ diff, path }: { diff: string; path: string }): JSX.Element {
  const language = path.split('.').at(-1) ?? '';

  return (
    <div class="diff">
      {diffLines(diff).map(({ kind, text }, index) => (
        <div key={index} class={kind}>
          {kind === 'hunk' || index >= MAX_HIGHLIGHTED_LINES ? (
            <code>{visibleCode(text)}</code>
          ) : (
            <Highlighted code={text} language={language} />
          )}
        </div>
      ))}
    </div>
  );
}

export function ActionBody({ action }: { action: Omit<Action, 'toolName'> }): JSX.Element {
  const { subject, command, diff, details, partial } = action;

  return (
    <div class="shown">
      {/* Beside a command, the subject may add the folder that it runs in. */}
      {subject && subject !== command && <code class="subject">{visibleLine(subject)}</code>}
      {command !== undefined && (
        <pre class="command">
          <Highlighted code={command} language="bash" />
        </pre>
      )}
      {diff && <Diff diff={diff} path={subject} />}
      {details && <pre>{visibleCode(details)}</pre>}
      {partial && <p class="muted">{say('Not shown whole here: it is too large, or holds a secret.')}</p>}
    </div>
  );
}
