/** The one reducer from events to a chat's state. Finished messages are in the log, so the state never grows with them. */
import type { ChatStatus } from './chat.ts';
import type { EngineEvent, Progress, TurnEvent, TurnResult } from './events.ts';
import type { JobInfo } from './jobs.ts';
import type { CallDisplay, Message } from './messages.ts';
import type { Question } from './questions.ts';

/** In characters, from the end of a running command's output. */
const KEPT_OUTPUT = 8000;
const CONNECTION_FAILURES = ['unavailable', 'auth', 'quota'];

export interface OpenCall {
  id: string;
  display: CallDisplay;
  output: string;
  /** Absent until it is allowed to run. */
  startedAt?: number;
}

/** What a chat or one of its children is doing. */
export interface Work {
  isInTurn: boolean;
  /** What has streamed of the reply that is not yet a message. */
  reply: { text: string; reasoning: string };
  /** The calls that have no result yet. */
  calls: readonly OpenCall[];
  /** The sub-agents and attempts that are in a turn. */
  children: readonly (Work & { id: string; label: string })[];
}

export interface ChatState extends Work {
  /** Absent until a chat is open. Questions and progress may come before then. */
  status?: ChatStatus;
  hasMessages: boolean;
  /** Oldest first. */
  questions: readonly Question[];
  progress: Progress | null;
  /** The running jobs and terminals, and the latest that have ended. Oldest first. */
  jobs: readonly JobInfo[];
  /** What the latest request showed of the way to the model. */
  connection: 'ready' | 'connected' | 'retrying' | 'failed';
}

/** A chat as it is after the event with the number `sequence`. */
export interface Snapshot {
  sequence: number;
  messages: readonly Message[];
  /** Earlier messages were left out. */
  isTail?: boolean;
  state: ChatState;
}

const IDLE: Work = { isInTurn: false, reply: { text: '', reasoning: '' }, calls: [], children: [] };

export const NO_CHAT: ChatState = {
  ...IDLE,
  hasMessages: false,
  questions: [],
  progress: null,
  jobs: [],
  connection: 'ready',
};

function reduceChild(
  { children }: Work,
  { childId, label, event }: TurnEvent & { type: 'child' },
): Work['children'] {
  const known = children.find((child) => child.id === childId && child.label === label);
  const next = reduceWork(known ?? { ...IDLE, id: childId, label }, event);
  const all = known ? children.map((child) => (child === known ? next : child)) : [...children, next];

  return all.filter(({ isInTurn }) => isInTurn);
}

function reduceWork<State extends Work>(state: State, event: EngineEvent): State {
  const { reply, calls } = state;

  switch (event.type) {
    case 'turn_start':
    case 'turn_end':
      return { ...state, ...IDLE, isInTurn: event.type === 'turn_start' };
    case 'step_start':
    case 'retry':
      return { ...state, reply: IDLE.reply };
    case 'text_delta':
      return { ...state, reply: { ...reply, text: reply.text + event.text } };
    case 'reasoning_delta':
      return { ...state, reply: { ...reply, reasoning: reply.reasoning + event.text } };
    case 'tool_start':
      return { ...state, calls: [...calls, { id: event.call.id, display: event.display, output: '' }] };
    case 'tool_running':
      return {
        ...state,
        calls: calls.map((call) =>
          call.id === event.callId ? { ...call, startedAt: event.startedAt } : call,
        ),
      };
    case 'tool_output':
      return {
        ...state,
        calls: calls.map((call) =>
          call.id === event.callId
            ? { ...call, output: (call.output + event.text).slice(-KEPT_OUTPUT) }
            : call,
        ),
      };
    case 'message': {
      const { message } = event;

      return message.role === 'tool'
        ? { ...state, calls: calls.filter(({ id }) => id !== message.callId) }
        : { ...state, reply: IDLE.reply };
    }
    case 'child':
      return { ...state, children: reduceChild(state, event) };
    default:
      return state;
  }
}

function cannotConnect(result: TurnResult): boolean {
  return result.outcome === 'failed' && CONNECTION_FAILURES.includes(result.failure.code);
}

function connectionAfter(connection: ChatState['connection'], event: EngineEvent): ChatState['connection'] {
  if (event.type === 'turn_end') {
    return connection === 'retrying' || cannotConnect(event.result) ? 'failed' : connection;
  }

  if (event.type === 'usage' || event.type.endsWith('_delta')) {
    return 'connected';
  }

  return event.type === 'retry' ? 'retrying' : connection;
}

/** Takes in every question and all progress that it is given. Any other event counts only when it is this chat's. */
export function reduceChat(state: ChatState, event: EngineEvent): ChatState {
  const { status, questions } = state;

  switch (event.type) {
    case 'question':
      return { ...state, questions: [...questions, event.question] };
    case 'question_closed':
      return { ...state, questions: questions.filter(({ id }) => id !== event.questionId) };
    case 'progress':
      return { ...state, progress: event.progress };
  }

  if (!status || event.chatId !== status.id) {
    return state;
  }

  const paid = event.type === 'usage' ? { ...status, spending: event.spending } : status;

  return {
    ...reduceWork(state, event),
    status: event.type === 'status' ? event.status : paid,
    jobs: event.type === 'jobs' ? event.jobs : state.jobs,
    hasMessages: state.hasMessages || event.type === 'message',
    connection: connectionAfter(state.connection, event),
  };
}
