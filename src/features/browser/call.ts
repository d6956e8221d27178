/** One call of `browser`: its arguments, and what it declares. */
import { gateFor, refuseKeys } from '../../agent/pipeline/url-gate.ts';
import type { PreparedCall, ToolOutput } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Effect } from '../../permissions/effects.ts';
import { holdsChangesBack } from '../../permissions/verdict.ts';
import { isHttp } from '../../platform/http.ts';
import { networkOf } from '../../platform/networks.ts';
import { addressOf } from './address.ts';
import { BROWSER_TOOL, type BrowserArguments } from './arguments.ts';
import type { ChatBrowser } from './chat-browser.ts';
import { pageText } from './page-log.ts';
import { describeLog } from './report.ts';
import { runSteps } from './steps.ts';
import { nameOfRef } from './tree.ts';

const MIN_SIDE = 200;

/** Providers refuse or shrink a larger image. */
const MAX_SIDE = 2000;

/** Room for the longest URL, all of which the user must see to approve it. */
const MAX_SUBJECT_CHARACTERS = 10_000;
const INPUT_ACTIONS = ['click', 'type', 'press'];

const REQUIRED: Partial<Record<BrowserArguments['action'], keyof BrowserArguments>> = {
  open: 'url',
  click: 'target',
  hover: 'target',
  type: 'text',
  press: 'text',
  wait: 'text',
  resize: 'width',
};

function checkArguments(args: BrowserArguments, chat: Pick<ChatContext, 'permissionState'>): void {
  const { action, width = MIN_SIDE, height = MIN_SIDE } = args;
  const { mode } = chat.permissionState;
  const required = REQUIRED[action];

  if (required && (args[required] === undefined || (args[required] === '' && action !== 'type'))) {
    throw new Error(`Not run: ${action} needs \`${required}\`.`);
  }

  if (Math.min(width, height) < MIN_SIDE || Math.max(width, height) > MAX_SIDE) {
    throw new Error(`Not run: width and height go from ${MIN_SIDE} to ${MAX_SIDE}.`);
  }

  if (INPUT_ACTIONS.includes(action) && holdsChangesBack(mode)) {
    throw new Error(`Not run: in ${mode} mode a page can be opened and read, but not used.`);
  }
}

/** What is typed into a page from elsewhere leaves this machine, so it is judged as part of a URL would be. */
function typingEffects(turn: Turn, page: URL | null, { action, text = '' }: BrowserArguments): Effect[] {
  if (action !== 'type' || !isHttp(page) || networkOf(page) === 'loopback') {
    return [];
  }

  refuseKeys(text, turn.keys);

  return [{ kind: 'url', url: new URL(`#typed=${text}`, page).href }];
}

export async function prepareCall(
  chat: Pick<ChatContext, 'turn' | 'permissionState'>,
  browser: ChatBrowser,
  args: BrowserArguments,
): Promise<PreparedCall> {
  const { turn } = chat;
  const { action, target, text, width, height } = args;

  checkArguments(args, chat);

  const front = URL.parse(browser.running?.frontUrl ?? '');
  const given =
    args.url && action !== 'close' ? addressOf(args.url, turn, browser.running?.traffic) : undefined;
  // A URL given with another action is opened first, unless it is the open page.
  const address = action === 'open' || given?.url.href !== front?.href ? given : undefined;
  const page = address?.url ?? front;
  const typing = typingEffects(turn, page, args);
  const place = address?.name ?? (typing.length > 0 && page?.host);
  const describe = (element: string | undefined): string =>
    pageText(
      [action, place, element, text && JSON.stringify(text), width, height].filter(Boolean).join(' '),
      turn.keys,
      MAX_SUBJECT_CHARACTERS,
    );
  const subject = describe(target);

  const prepared: PreparedCall = {
    effects: [...(address ? [address.effect] : []), ...typing],
    preview: { subject: describe(nameOfRef(target ?? '', browser.running?.lastTree ?? []) ?? target) },
    concurrent: false,

    async run(context): Promise<ToolOutput> {
      const call = { type: 'tool_call', id: context.callId, name: BROWSER_TOOL.name, arguments: '' } as const;
      const authority = { turn, gate: gateFor(turn, call, prepared, BROWSER_TOOL.action) };

      if (action === 'close') {
        await browser.close();

        return { text: ['The browser is closed.', ...describeLog(browser.log.take(turn.keys))].join('\n') };
      }

      address?.confirm?.();

      if (address && !browser.running) {
        await browser.start(authority, context);
      }

      if (browser.running) {
        browser.running.traffic.authority = authority;
      }

      return runSteps({ browser, turn, args, address, subject, signal: context.signal });
    },
  };

  return prepared;
}
