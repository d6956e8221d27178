/** Our turns as the library's history, in which one model item runs on through its calls and their results. */
import { joinText, type MessageGroup } from '../history.ts';
import type { ModelInput } from './exchange.ts';
import type { HistoryItem, ResponseItem, Segment } from './library.ts';

/** How the model wrote a call. Replaying anything else would end the evaluated prefix at that call. */
export interface RawCall {
  rawCall: unknown;
  /** The reasoning and text that came before a reply's calls. */
  lead: (string | Segment)[];
}

type AssistantTurn = Extract<MessageGroup, { side: 'assistant' }>;

function leadOf({ parts }: AssistantTurn, raw: RawCall | undefined): ResponseItem[] {
  const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const rawText = raw?.lead.filter((item) => typeof item === 'string').join('');

  if (raw && rawText?.trim() === text.trim()) {
    return raw.lead;
  }

  return parts.flatMap((part): ResponseItem[] => {
    if (part.type === 'reasoning') {
      return [{ type: 'segment', segmentType: 'thought', text: part.text, ended: true }];
    }

    return part.type === 'text' ? [part.text] : [];
  });
}

function responseOf(
  turn: AssistantTurn,
  next: MessageGroup | undefined,
  rawCalls: ReadonlyMap<string, RawCall>,
): ResponseItem[] {
  const calls = turn.parts.filter((part) => part.type === 'tool_call');
  const results = next?.side === 'user' ? next.results : [];

  return [
    ...leadOf(turn, rawCalls.get(calls[0]?.id ?? '')),
    ...calls.map(
      (call, index): ResponseItem => ({
        type: 'functionCall',
        name: call.name,
        params: JSON.parse(call.arguments),
        result: joinText(results[index]?.content ?? []),
        rawCall: rawCalls.get(call.id)?.rawCall,
        startsNewChunk: index === 0,
      }),
    ),
  ];
}

/** Ends with the model item that is to be continued. `rawCalls` is by call id. */
export function toChatHistory(
  { system, turns }: ModelInput,
  rawCalls: ReadonlyMap<string, RawCall>,
): HistoryItem[] {
  const history: HistoryItem[] = system.trim() ? [{ type: 'system', text: system }] : [];

  function continueResponse(items: ResponseItem[]): void {
    const last = history.at(-1);

    if (last?.type === 'model') {
      last.response.push(...items);
    } else {
      history.push({ type: 'model', response: items });
    }
  }

  for (const [index, turn] of turns.entries()) {
    if (turn.side === 'assistant') {
      continueResponse(responseOf(turn, turns[index + 1], rawCalls));
    } else if (turn.parts.length > 0) {
      history.push({ type: 'user', text: joinText(turn.parts) });
    }
  }

  continueResponse([]);

  return history;
}
