/** Codex's chats. A file lists Responses items in order, and a fork's file begins where its parent's ends. */

import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { tryJson, tryOr } from '../../../platform/fallback.ts';
import { forShell } from '../../../platform/shell-word.ts';
import {
  type ChatFormat,
  type Content,
  type ForeignCall,
  type ForeignChat,
  type ForeignFile,
  type Heading,
  type Row,
  recordIn,
  recordsIn,
  type Step,
  stringIn,
  textIn,
  textPart,
} from './foreign-chat.ts';
import { rowsOf } from './rows.ts';

const FILE_NAME = /^rollout-.*?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}).*\.jsonl(\.zst)?$/i;
const DATA_URL = /^data:(image\/[\w+.-]+);base64,/;
/** What Codex says in the user's name, and Banana says for itself. */
const FOR_ITSELF =
  /^\s*(# AGENTS\.md instructions|<(environment_context|user_instructions|recommended_plugins)>|<image( name=.*)?>$|<\/image>$)/;
const NOT_TYPED = /^\s*<(turn_aborted|user_shell_command|subagent_notification|skill|hook_prompt)\b/;
const SHELL_TOOLS = ['exec_command', 'shell_command', 'shell', 'local_shell'];

function contentOf(value: unknown): Content {
  const parts: Row[] = typeof value === 'string' ? [{ text: value }] : recordsIn(value);

  return parts.flatMap(({ text, image_url }): Content => {
    const url = stringIn(image_url) ?? '';
    const [start, mimeType] = DATA_URL.exec(url) ?? [];

    if (start && mimeType) {
      return [{ type: 'image', mimeType, base64: url.slice(start.length) }];
    }

    return typeof text === 'string'
      ? [textPart(text)]
      : url
        ? [textPart('[An attached image was not copied.]')]
        : [];
  });
}

function userStep({ content }: Row): Step | undefined {
  const own = contentOf(content).filter((part) => part.type !== 'text' || !FOR_ITSELF.test(part.text));

  return own.length === 0
    ? undefined
    : { kind: NOT_TYPED.test(textIn(own)) ? 'note' : 'prompt', content: own };
}

function callOf(item: Row): ForeignCall {
  const name =
    item.type === 'local_shell_call' ? 'local_shell' : [item.namespace, item.name].filter(Boolean).join('__');
  const args =
    typeof item.input === 'string'
      ? { input: item.input }
      : recordIn(item.action ?? tryJson(stringIn(item.arguments) ?? ''));
  const command = args.cmd ?? args.command;

  if (!SHELL_TOOLS.includes(name) || command === undefined) {
    return { type: 'call', name, args };
  }

  const line = Array.isArray(command)
    ? command.map((word) => forShell(String(word))).join(' ')
    : String(command);
  const folder = stringIn(args.workdir);

  return { type: 'call', name: 'execute_command', args: { command: line, ...(folder && { cwd: folder }) } };
}

class Reader {
  readonly chat: ForeignChat = { steps: [], damagedLines: 0 };

  private readonly calls = new Map<unknown, ForeignCall>();
  private readonly visited = new Set<string>();
  private model = '';
  /** The reply that the next item joins. */
  private reply: Extract<Step, { kind: 'reply' }> | undefined;

  constructor(private readonly allFiles: () => ForeignFile[]) {}

  /** Takes in the rows before the one whose number is `end`. */
  async read(path: string, end = Number.POSITIVE_INFINITY): Promise<void> {
    this.visited.add(path);

    for await (const row of rowsOf(path)) {
      const payload = recordIn(row?.payload);

      if (Number(row?.ordinal) >= end) {
        return;
      }

      if (!row) {
        this.chat.damagedLines += 1;
      } else if (row.type === 'session_meta') {
        this.chat.folder ??= stringIn(payload.cwd);
        await this.readBase(recordIn(payload.history_base));
      } else if (row.type === 'turn_context') {
        this.model = stringIn(payload.model) ?? this.model;
      } else if (row.type === 'response_item') {
        this.addItem(payload, stringIn(row.timestamp));
      } else if (row.type === 'compacted') {
        this.addSummary(payload);
      } else if (payload.type === 'thread_rolled_back') {
        this.rollBack(Number(payload.num_turns));
      }
    }
  }

  private async readBase({ thread_id, end_ordinal_exclusive }: Row): Promise<void> {
    if (typeof thread_id === 'string') {
      const base = this.allFiles().find(
        ({ path }) => basename(path).includes(thread_id) && !this.visited.has(path),
      );

      this.chat.lacksStart ||= !base;
      await (base && this.read(base.path, Number(end_ordinal_exclusive)));
    }
  }

  private push(step: Step): void {
    this.chat.steps.push(step);
    this.reply = step.kind === 'reply' ? step : undefined;
  }

  private addToReply(parts: Extract<Step, { kind: 'reply' }>['parts'], at?: string): void {
    if (this.reply) {
      this.reply.parts.push(...parts);
    } else {
      this.push({ kind: 'reply', model: this.model, parts, at });
    }
  }

  private addItem(item: Row, at?: string): void {
    const type = String(item.type);
    const step = item.role === 'user' && userStep(item);
    const answered = type.endsWith('_call_output') && this.calls.get(item.call_id);

    if (step) {
      this.push({ ...step, at });
    } else if (item.role === 'assistant') {
      this.addToReply([textPart(textIn(contentOf(item.content)))], at);
    } else if (['function_call', 'custom_tool_call', 'local_shell_call'].includes(type)) {
      const call = callOf(item);

      this.calls.set(item.call_id, call);
      this.addToReply([call], at);
    } else if (answered) {
      const content = contentOf(recordIn(item.output).content ?? item.output);
      const isError = /^(Process exited with code|Exit code:) [1-9]/m.test(textIn(content).slice(0, 200));

      answered.result ??= { content, isError };
      this.reply = undefined;
    }
  }

  /** A summary that OpenAI's server made is encrypted and has no text, so the steps before it stay. */
  private addSummary({ message, replacement_history }: Row): void {
    const summary = stringIn(message)?.trim();
    const quotes = recordsIn(replacement_history)
      .flatMap((item) => (item.role === 'user' && userStep(item)) || [])
      .flatMap((step) => (step.kind === 'prompt' ? textIn(step.content).trim() : []))
      .filter((text) => text !== summary)
      .map((text) => `<user_message>\n${text}\n</user_message>`);

    if (summary) {
      this.push({ kind: 'summary', text: [...quotes, summary].join('\n\n') });
    }
  }

  private rollBack(turns: number): void {
    const { steps } = this.chat;

    for (let left = turns; left > 0 && steps.length > 0; ) {
      left -= steps.pop()?.kind === 'prompt' ? 1 : 0;
    }

    this.reply = undefined;
  }
}

function filesUnder(folder: string): ForeignFile[] {
  const names = tryOr(() => readdirSync(folder, { recursive: true, encoding: 'utf8' }), []);
  const all = new Set(names);

  return names.flatMap((name) => {
    const id = FILE_NAME.exec(basename(name))?.[1];
    // For a moment, a file that is being compressed is there twice.
    const isSecond = name.endsWith('.zst') && all.has(name.slice(0, -'.zst'.length));

    return id && !isSecond ? { id, path: join(folder, name) } : [];
  });
}

/** The names that the user gave their chats. */
async function readNames(path: string): Promise<Map<unknown, string | undefined>> {
  const names = new Map<unknown, string | undefined>();

  for await (const row of existsSync(path) ? rowsOf(path) : []) {
    names.set(row?.id, stringIn(row?.thread_name));
  }

  return names;
}

export function codexChats(home: string): ChatFormat {
  const files = (): ForeignFile[] => filesUnder(join(home, 'sessions'));
  let names: ReturnType<typeof readNames> | undefined;

  async function heading(
    { id, path }: ForeignFile,
    folders?: readonly string[],
  ): Promise<Heading | undefined> {
    let meta: Row | undefined;

    for await (const row of rowsOf(path)) {
      const payload = recordIn(row?.payload);
      const step = row?.type === 'response_item' && payload.role === 'user' && userStep(payload);

      meta ??= payload;

      const folder = stringIn(meta.cwd);

      if ('subagent' in recordIn(meta.source) || (folders && !folders.includes(folder ?? ''))) {
        return undefined;
      }

      if (step && step.kind === 'prompt') {
        names ??= readNames(join(home, 'session_index.jsonl'));

        return { folder, title: (await names).get(id) || textIn(step.content) };
      }
    }

    return undefined;
  }

  async function read({ path }: ForeignFile): Promise<ForeignChat> {
    const reader = new Reader(() => [...files(), ...filesUnder(join(home, 'archived_sessions'))]);

    await reader.read(path);

    return reader.chat;
  }

  return { agent: 'Codex', files, heading, read };
}
