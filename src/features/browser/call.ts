/** One call of `browser`: what it declares, and its steps. */
import { gateFor, refuseKeys } from '../../agent/pipeline/url-gate.ts';
import { standInWithin } from '../../agent/secrets/concealment.ts';
import type { PreparedCall, RunContext, ToolOutput } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import type { Effect } from '../../permissions/effects.ts';
import { holdsChangesBack } from '../../permissions/verdict.ts';
import { isHttp } from '../../platform/http.ts';
import { networkOf } from '../../platform/networks.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { ImagePart } from '../../protocol/messages.ts';
import { act } from './actions.ts';
import { type Address, addressOf } from './address.ts';
import { BROWSER_TOOL, type BrowserArguments } from './arguments.ts';
import type { ChatBrowser } from './chat-browser.ts';
import { navigate, settledTab } from './navigation.ts';
import { pageText } from './page-log.ts';
import { describeLog, describePage } from './report.ts';
import type { Running } from './running.ts';
import type { Tab } from './tab.ts';

const MIN_SIDE = 200;

/** Providers refuse or shrink a larger image. */
const MAX_SIDE = 2000;

const MAX_ERROR_CHARACTERS = 1000;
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

async function perform(
  running: Running,
  args: BrowserArguments,
  turn: Turn,
  signal: AbortSignal,
): Promise<void> {
  const tab = await running.front();

  tab?.forgetRequests();

  if (tab && args.action === 'back') {
    await tab.goBack(running.hasPopup);
  } else if (tab) {
    // A button may close its own tab before the click is acknowledged.
    await act(tab, args, turn.keys, signal).catch((error: unknown) => {
      if (!(error instanceof Error && error.name === 'TargetCloseError')) {
        throw error;
      }
    });
  }
}

async function screenshot({ page, tree }: Tab): Promise<ImagePart> {
  if (tree.shown?.lines.some(standInWithin)) {
    throw new Error('No screenshot was taken: the page shows a secret, which cannot be hidden in an image.');
  }

  const base64 = await page.screenshot({ type: 'jpeg', quality: 85, encoding: 'base64' });

  return { type: 'image', mimeType: 'image/jpeg', base64 };
}

interface Call {
  browser: ChatBrowser;
  turn: Turn;
  args: BrowserArguments;
  address: Address | undefined;
}

/** A failed action still shows the page, from which the model can choose its next one. */
async function run({ browser, turn, args, address }: Call, { signal }: RunContext): Promise<ToolOutput> {
  const running = browser.require();
  const { action, width = browser.viewport.width, height = browser.viewport.height } = args;
  const failures: string[] = [];
  const images: ImagePart[] = [];
  const fail = (error: unknown): undefined => void failures.push(messageOf(error));
  const settle = (limit: AbortSignal): Promise<Tab> => settledTab(running, browser.viewport, limit);

  browser.viewport = { width, height };
  running.dialogAnswer = args.dialog;

  try {
    if (address) {
      await address.admitTo(running.traffic);
      await navigate(browser, address.url, signal);
    }

    if (action !== 'open') {
      await browser.step(signal, async (limit) => {
        await perform(running, args, turn, limit).catch(fail);
        await settle(limit);
      });
      await navigate(browser, undefined, signal);
    }
  } catch (error) {
    return resultOf([messageOf(error)], describeLog(browser.log, turn.keys), turn);
  }

  const page = await browser
    .step(signal, async (limit) => {
      const offset = action === 'read' || action === 'open' ? (args.offset ?? 0) : undefined;
      const describe = (tab: Tab): ReturnType<typeof describePage> => describePage(tab, turn.keys, offset);
      const front = (await running.front()) ?? (await settle(limit));
      // The page may move on by itself while it is read.
      const described = await describe(front).catch(async () => describe(await settle(limit)));

      if (action === 'screenshot' && failures.length === 0) {
        await screenshot(front).then((image) => images.push(image), fail);
      }

      return described;
    })
    .catch(fail);
  const popup =
    page && running.hasPopup ? ['[This is a popup. Going back from its first page closes it.]'] : [];
  const lines = [
    ...(page?.heading ?? []),
    ...popup,
    ...describeLog(browser.log, turn.keys),
    ...(page?.tree ?? []),
  ];

  return { ...resultOf(failures, lines, turn), images };
}

function resultOf(failures: readonly string[], lines: readonly string[], { keys }: Turn): ToolOutput {
  const errors = failures.map((failure) => pageText(failure, keys, MAX_ERROR_CHARACTERS));

  return { text: [...errors, ...lines].join('\n'), isError: failures.length > 0 };
}

export async function prepareCall(
  chat: Pick<ChatContext, 'turn' | 'permissionState'>,
  browser: ChatBrowser,
  args: BrowserArguments,
): Promise<PreparedCall> {
  const { turn } = chat;
  const { action, target, text, width, height } = args;

  checkArguments(args, chat);

  // A URL given with another action is opened first.
  const address =
    args.url && action !== 'close' ? addressOf(args.url, turn, browser.running?.traffic) : undefined;
  const page = address?.url ?? URL.parse(browser.running?.frontUrl ?? '');
  const details = [action, address?.name, target, text && JSON.stringify(text), width, height];

  const prepared: PreparedCall = {
    effects: [...(address ? [address.effect] : []), ...typingEffects(turn, page, args)],
    preview: { subject: pageText(details.filter(Boolean).join(' '), turn.keys, MAX_ERROR_CHARACTERS) },
    concurrent: false,

    async run(context): Promise<ToolOutput> {
      const call = { type: 'tool_call', id: context.callId, name: BROWSER_TOOL.name, arguments: '' } as const;
      const authority = { turn, gate: gateFor(turn, call, prepared, BROWSER_TOOL.action) };

      if (action === 'close') {
        await browser.close();

        return resultOf([], ['The browser is closed.', ...describeLog(browser.log, turn.keys)], turn);
      }

      if (address && !browser.running) {
        await browser.start(authority, context);
      }

      browser.require().traffic.authority = authority;

      return run({ browser, turn, args, address }, context);
    },
  };

  return prepared;
}
