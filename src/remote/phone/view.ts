/** What a screen shows of one computer. */
import { NO_CHAT } from '../../protocol/chat-state.ts';
import type { Level } from '../messages.ts';
import type { ApprovalRequest } from '../payloads.ts';
import { requestOf } from '../requests.ts';
import type { KeptChat } from './chats.ts';
import type { Connection } from './connection.ts';
import type { MachineRecord } from './record.ts';
import type { UnsentMessage } from './unsent.ts';

export interface PhoneChat extends KeptChat {
  /**
   * `offline`: its process is gone from the relay without a word, killed or cut off. `unknown`: the phone is
   * not connected. Unless it is `open`, the state has no turn, call or question.
   */
  presence: 'open' | 'closed' | 'offline' | 'unknown';
  /** Whether `loadEarlier` has more to give. */
  hasEarlier: boolean;
}

export interface PhoneView {
  /**
   * `connected` once caught up. `unpaired`: the computer ended the pairing, which is erased, or the relay does
   * not know it, and `unpair` erases it.
   */
  status: Connection['status'];
  /** Whether any process of the computer is connected. */
  machineOnline: boolean;
  /** Absent until the computer has said. */
  level?: Level;
  /** Whether `banana remote` is running. */
  canStart: boolean;
  /** The latest to change is last. */
  chats: PhoneChat[];
  /** The approvals among the chats' questions, in the form that `answer` takes. */
  requests: ApprovalRequest[];
  unsent: UnsentMessage[];
}

function chatViewOf(chat: KeptChat, { status, online }: Pick<Connection, 'status' | 'online'>): PhoneChat {
  const reach = status !== 'connected' ? 'unknown' : online.includes(chat.origin) ? 'open' : 'offline';
  const presence = chat.isClosed ? 'closed' : reach;
  const hasEarlier = chat.canControl && (chat.entries[0]?.place ?? 0) > 1;

  return presence === 'open'
    ? { ...chat, presence, hasEarlier }
    : {
        ...chat,
        presence,
        hasEarlier: false,
        turnId: undefined,
        state: { ...NO_CHAT, status: chat.state.status, hasMessages: chat.state.hasMessages },
      };
}

export function viewOf(record: MachineRecord, connection: Connection, unsent: UnsentMessage[]): PhoneView {
  const { status } = connection;
  const online = status === 'connected' ? connection.online : [];
  const chats = record.chats.map((chat) => chatViewOf(chat, connection));

  return {
    status,
    machineOnline: online.length > 0,
    level: record.level,
    canStart: record.starters.some((stream) => online.includes(stream)),
    chats,
    requests: chats.flatMap(({ origin, state }) =>
      state.questions.flatMap((question) =>
        question.kind === 'approve' ? requestOf(origin, state.status, question) : [],
      ),
    ),
    unsent,
  };
}
