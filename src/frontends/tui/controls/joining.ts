/** Joins a chat that runs in another process, in mid-turn too. */
import type { Say } from '../../../i18n/language.ts';
import type { OpenedChat } from '../../../protocol/chat.ts';
import type { ChatState } from '../../../protocol/chat-state.ts';
import type { Client, Listener } from '../../../protocol/client/client.ts';
import type { EngineEvent, TurnEvent } from '../../../protocol/events.ts';
import type { Dispatcher } from './dispatcher.ts';

/** More than a screen replays, since notes are among them. */
const JOINED_MESSAGES = 90;

/** The events that bring a screen to where a turn is now. */
function eventsOf({ reply, calls, children }: Pick<ChatState, 'reply' | 'calls' | 'children'>): TurnEvent[] {
  return [
    { type: 'turn_start' },
    ...(calls.length === 0 ? [{ type: 'step_start' } as const] : []),
    ...(reply.reasoning ? [{ type: 'reasoning_delta', text: reply.reasoning } as const] : []),
    ...(reply.text ? [{ type: 'text_delta', text: reply.text } as const] : []),
    ...calls.flatMap(({ id, display, output, startedAt }): TurnEvent[] => [
      { type: 'tool_start', call: { type: 'tool_call', id, name: display.title, arguments: '{}' }, display },
      ...(startedAt ? [{ type: 'tool_running', callId: id, startedAt } as const] : []),
      ...(output ? [{ type: 'tool_output', callId: id, text: output } as const] : []),
    ]),
    ...children.flatMap((child) =>
      eventsOf(child).map(
        (event): TurnEvent => ({ type: 'child', childId: child.id, label: child.label, event }),
      ),
    ),
  ];
}

/** From here on the dispatcher hears the engine, until the connection closes. `replay` draws the history. */
export async function joinChat(
  client: Client,
  chatId: string,
  dispatcher: Dispatcher,
  say: Say,
  replay: (opened: OpenedChat) => void,
): Promise<void> {
  const early: Parameters<Listener>[] = [];
  let pass: Listener = (...numbered) => early.push(numbered);

  // Not `watchChat`, since another client may put a new chat in this one's place.
  client.subscribe((event, sequence) => pass(event, sequence), { interactive: true });

  const [{ sequence, messages, isTail, state }, outcome] = await Promise.all([
    client.snapshot(chatId, JOINED_MESSAGES),
    client.request('background.outcome', { chatId }),
  ]);
  const opened = { status: state.status ?? (await client.status(chatId)), messages, isTail };
  const hasEndedSince = early.some(([{ type }, number]) => type === 'turn_end' && number > sequence);
  const caughtUp: EngineEvent[] = [
    // A turn that has ended since the snapshot tells its own end.
    ...outcome.filter(({ type }) => type === 'notice' || !(state.isInTurn || hasEndedSince)),
    { type: 'notice', level: 'info', text: say('Attached. Leaving only detaches.') },
    { type: 'jobs', jobs: [...state.jobs] },
    { type: 'progress', progress: state.progress },
    ...(state.isInTurn ? eventsOf(state) : []),
    ...state.questions.map((question) => ({ type: 'question', question }) as const),
  ];

  replay(opened);
  dispatcher.begin(opened, [
    ...caughtUp.map((event) => ({ ...event, chatId })),
    ...early.flatMap(([event, number]) => (number > sequence ? [event] : [])),
  ]);
  pass = dispatcher.hear;
}
