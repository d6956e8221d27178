/** The finished part of a conversation. */
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TurnResult } from '../../../src/protocol/events.ts';
import { type Message, textOf, typedTextOf, type UserMessage } from '../../../src/protocol/messages.ts';
import type { Entry } from '../../../src/remote/messages.ts';
import type { PhoneLink } from '../../../src/remote/phone/link.ts';
import type { PhoneChat } from '../../../src/remote/phone/view.ts';
import { say } from '../../language.ts';
import { durationInWords, timeInWords } from '../../text/time.ts';
import { visibleLine, visibleProse } from '../../text/visible.ts';
import { Icon } from '../icon.tsx';
import { Call } from './call.tsx';
import { ReceiptCard } from './receipt.tsx';
import { Reasoning, Reply } from './reply.tsx';

const OUTCOMES = { done: say('Finished'), interrupted: say('Stopped'), failed: say('Failed') };

function Prompt({ message, at }: { message: UserMessage; at?: number }): JSX.Element {
  const text = typedTextOf(message);
  const photos = message.content.filter(({ type }) => type === 'image').length;

  return (
    <div class={`prompt ${message.steering ? '' : 'opening'}`}>
      {text && <p class="bubble">{visibleProse(text)}</p>}
      <p class="muted">
        {photos > 0 && <Icon name="photo" />}
        {[
          photos > 0 && (photos === 1 ? say('1 photo') : say('{0} photos', photos)),
          ...(message.attachments ?? []).map(visibleLine),
          at && timeInWords(at),
        ]
          .filter(Boolean)
          .join(' · ')}
      </p>
    </div>
  );
}

function TurnEnd({
  result,
  at,
  startedAt,
}: {
  result: TurnResult;
  at?: number;
  startedAt?: number;
}): JSX.Element {
  const words = [
    OUTCOMES[result.outcome],
    at && timeInWords(at),
    at && startedAt && durationInWords(at - startedAt),
  ];

  return (
    <>
      {result.outcome === 'failed' && <p class="problem">{visibleProse(result.failure.message)}</p>}
      {result.outcome === 'done' && result.failedCheck !== undefined && (
        <p class="problem">{say('The check still fails: {0}', visibleLine(result.failedCheck))}</p>
      )}
      <p class="turn-end muted">{words.filter(Boolean).join(' · ')}</p>
    </>
  );
}

function drawMessage(message: Message, { at, approval }: Entry, agent?: string): JSX.Element {
  if (message.role === 'user') {
    return <Prompt message={message} at={at} />;
  }

  const text = textOf(message);

  if (message.role === 'assistant') {
    const reasoning = message.content.map((part) => (part.type === 'reasoning' ? part.text : '')).join('');

    return (
      <>
        {reasoning.trim() && <Reasoning text={reasoning} />}
        {text.trim() && <Reply markdown={text} />}
      </>
    );
  }

  const ending = message.isError ? 'failed' : 'done';

  return (
    <Call
      display={message.display ?? { title: message.name, subject: '' }}
      state={approval?.decision === 'denied' ? 'denied' : ending}
      output={text}
      agent={agent}
      approval={approval}
      reason={message.userSaid}
    />
  );
}

function draw(entry: Entry, startedAt?: number, agent?: string): JSX.Element | null {
  const { event } = entry;

  switch (event.type) {
    case 'message':
      return drawMessage(event.message, entry, agent);
    case 'child':
      return draw({ ...entry, event: event.event }, startedAt, event.label);
    case 'notice':
      return <p class={`notice ${event.level}`}>{visibleProse(event.text)}</p>;
    case 'turn_end':
      return <TurnEnd result={event.result} at={entry.at} startedAt={startedAt} />;
    default:
      return null;
  }
}

/** An entry is never changed in place, so one that is the same is not drawn again. */
function Drawn({ entry, startedAt }: { entry: Entry; startedAt?: number }): JSX.Element | null {
  return useMemo(() => draw(entry, startedAt), [entry]);
}

export function Entries({
  link,
  chat,
  undo,
}: {
  link: PhoneLink;
  chat: PhoneChat;
  undo?(): void;
}): JSX.Element {
  const isOpen = chat.presence === 'open';
  const undoable = chat.entries.findLast(
    ({ event }) => event.type === 'receipt' && event.receipt.files.length > 0,
  );
  let startedAt: number | undefined;

  const drawn = chat.entries.map((entry) => {
    const { key, event, at, checkpoint } = entry;

    if (event.type === 'receipt') {
      const loadDiff = checkpoint && isOpen ? link.diff.bind(link, chat, checkpoint) : undefined;

      return (
        <ReceiptCard
          key={key}
          receipt={event.receipt}
          loadDiff={loadDiff}
          undo={entry === undoable ? undo : undefined}
        />
      );
    }

    const element = <Drawn key={key} entry={entry} startedAt={startedAt} />;

    if (event.type === 'message' && event.message.role === 'user' && !event.message.steering) {
      startedAt = at;
    } else if (event.type === 'turn_end') {
      startedAt = undefined;
    }

    return element;
  });

  return <>{drawn}</>;
}
