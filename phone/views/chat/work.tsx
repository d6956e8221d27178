/** What a chat is doing now: the reply that streams, and the calls of the chat and its sub-agents. */
import type { JSX } from 'preact';
import type { ChatState } from '../../../src/protocol/chat-state.ts';
import { say } from '../../language.ts';
import { visibleProse } from '../../text/visible.ts';
import { Icon } from '../icon.tsx';
import { Call } from './call.tsx';
import { Reasoning, StreamingReply } from './reply.tsx';

type Running = ChatState['calls'][number] & { agent?: string };

function callsOf({ calls, children }: Pick<ChatState, 'calls' | 'children'>, agent?: string): Running[] {
  return [
    ...calls.map((call) => ({ ...call, agent })),
    ...children.flatMap((child) => callsOf(child, child.label)),
  ];
}

export function Work({ state }: { state: ChatState }): JSX.Element {
  const { reply, questions, progress, isInTurn, connection } = state;
  const isWaiting = questions.length > 0;

  // A call that asks is shown by its question.
  const calls = callsOf(state).filter(
    ({ id, display }) =>
      !questions.some((question) =>
        question.kind === 'approve' ? question.callId === id : question.title === display.subject,
      ),
  );
  const activity = connection === 'retrying' ? say('Trying the model again…') : say('Working…');

  return (
    <>
      {reply.reasoning && <Reasoning text={reply.reasoning} isLive={!reply.text} />}
      {reply.text && <StreamingReply markdown={reply.text} />}
      {calls.map(({ id, display, output, agent }) => (
        <Call
          key={`${agent}:${id}`}
          display={display}
          output={output}
          agent={agent}
          state={isWaiting ? 'waiting' : 'running'}
        />
      ))}
      {(progress || (isInTurn && calls.length === 0)) && !isWaiting && (
        <p class="muted working">
          <Icon name="running" /> {progress ? visibleProse(progress.label) : activity}
        </p>
      )}
    </>
  );
}
