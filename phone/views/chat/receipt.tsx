/** What a turn did, in the terminal's words, with its diff on request. */
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { receiptLines } from '../../../src/frontends/receipt-text.ts';
import type { FileChange, Receipt } from '../../../src/protocol/receipt.ts';
import type { CallResults } from '../../../src/remote/messages.ts';
import { say } from '../../language.ts';
import { filesOfDiff } from '../../text/diff.ts';
import { visibleLine } from '../../text/visible.ts';
import { Path, Problem } from '../frame.tsx';
import { useAsking } from '../sending.ts';
import { Diff } from './action.tsx';
import { Size } from './call.tsx';

const MAX_LISTED_FILES = 8;
const CHANGES = { added: say('added'), modified: say('modified'), deleted: say('deleted') };

interface Props {
  receipt: Receipt;
  /** Each is absent where it cannot be done. */
  loadDiff?(): Promise<CallResults['diff']>;
  undo?(): void;
}

function FileRow({ path, change, added, removed }: FileChange): JSX.Element {
  return (
    <div class="row file">
      <code class="grow">
        <Path path={path} />
      </code>
      {change !== 'modified' && <span class="muted">{CHANGES[change]}</span>}
      {added === null || removed === null ? (
        <span class="muted">{say('binary')}</span>
      ) : (
        <Size added={added} removed={removed} />
      )}
    </div>
  );
}

function Changes({ diff, isCut, withheld }: CallResults['diff']): JSX.Element {
  const element = useRef<HTMLDivElement>(null);

  // A receipt is often the last thing on the screen, and its changes would open below it unseen.
  useEffect(() => element.current?.scrollIntoView({ block: 'nearest' }), []);

  return (
    <div ref={element} class="shown changes">
      {filesOfDiff(diff).map((file, index) => (
        <div key={index} class="shown">
          <code class="subject">{visibleLine(file.path)}</code>
          {file.diff && <Diff {...file} />}
        </div>
      ))}
      {withheld.length > 0 && (
        <p class="muted">
          {say('Protected, so shown only on the computer: {0}', visibleLine(withheld.join(', ')))}
        </p>
      )}
      {isCut && (
        <p class="muted">{say('The rest is too long for the phone. /diff on the computer shows it.')}</p>
      )}
    </div>
  );
}

export function ReceiptCard({ receipt, loadDiff, undo }: Props): JSX.Element {
  const { files } = receipt;
  const [changes, setChanges] = useState<JSX.Element>();
  const { isBusy, problem, run } = useAsking();
  const [title, ...summary] = receiptLines(receipt, say)[0]?.text.split(' · ') ?? [];
  const findings = receiptLines({ ...receipt, files: [] }, say).slice(1);

  async function toggle(): Promise<void> {
    const loaded = changes ? undefined : await loadDiff?.();

    setChanges(loaded && <Changes {...loaded} />);
  }

  return (
    <section class="card receipt" aria-label={title}>
      <div>
        <h2>{title}</h2>
        <p class="muted">{summary.join(' · ')}</p>
      </div>
      {files.slice(0, MAX_LISTED_FILES).map((file) => (
        <FileRow key={file.path} {...file} />
      ))}
      {files.length > MAX_LISTED_FILES && (
        <p class="muted">{say('… and {0} more', files.length - MAX_LISTED_FILES)}</p>
      )}
      {findings.map(({ tone, text }, index) => (
        <p key={index} class={`finding ${tone}`}>
          {visibleLine(text)}
        </p>
      ))}
      {files.length > 0 && (loadDiff || changes || undo) && (
        <div class="choices">
          {(loadDiff || changes) && (
            <button type="button" class="small" disabled={isBusy} onClick={() => run(toggle)}>
              {changes ? say('Hide changes') : say('Show changes')}
            </button>
          )}
          {undo && (
            <button type="button" class="small" onClick={undo}>
              {say('Undo')}
            </button>
          )}
        </div>
      )}
      <Problem text={problem} />
      {changes}
    </section>
  );
}
