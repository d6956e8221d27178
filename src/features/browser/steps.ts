/** A call that may run: opening, acting, and then reading the page. */
import { standInWithin } from '../../agent/secrets/concealment.ts';
import type { ToolOutput } from '../../agent/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { ImagePart } from '../../protocol/messages.ts';
import { act } from './actions.ts';
import type { Address } from './address.ts';
import type { BrowserArguments } from './arguments.ts';
import type { ChatBrowser } from './chat-browser.ts';
import { type Fail, navigate, settledTab } from './navigation.ts';
import { pageText } from './page-log.ts';
import { describeLog, describePage, type PageDescription } from './report.ts';
import type { Running } from './running.ts';
import type { Tab } from './tab.ts';

const MAX_FAILURE_CHARACTERS = 1000;
const POPUP = '[This is a popup. Going back from its first page closes it.]';

interface Call {
  browser: ChatBrowser;
  turn: Turn;
  args: BrowserArguments;
  address: Address | undefined;
  /** What the user is shown of the call. */
  subject: string;
  signal: AbortSignal;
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

async function look(
  { browser, turn, args }: Call,
  signal: AbortSignal,
  fail: Fail,
): Promise<PageDescription & { images: ImagePart[] }> {
  const running = browser.require();
  const offset = args.action === 'read' || args.action === 'open' ? (args.offset ?? 0) : undefined;
  const settle = (): Promise<Tab> => settledTab(running, browser.viewport, signal);
  let tab = (await running.front()) ?? (await settle());
  // The page may move on by itself while it is read.
  const { heading, tree } = await describePage(tab, turn.keys, offset).catch(async () => {
    tab = await settle();

    return describePage(tab, turn.keys, offset);
  });
  const image = args.action === 'screenshot' && (await screenshot(tab).catch(fail));

  running.lastTree = tab.tree.shown?.lines ?? [];

  return { heading: running.hasPopup ? [...heading, POPUP] : heading, tree, images: image ? [image] : [] };
}

/** A failed action still shows the page, from which the model can choose its next one. */
async function useAndLook(call: Call, fail: Fail): ReturnType<typeof look> {
  const { browser, turn, args, address, signal } = call;
  const running = browser.require();

  browser.viewport = {
    width: args.width ?? browser.viewport.width,
    height: args.height ?? browser.viewport.height,
  };
  running.dialogAnswer = args.dialog;

  if (address) {
    await address.admitTo(running.traffic);
    await navigate(browser, address.url, signal, fail);
  }

  if (args.action !== 'open') {
    await browser.step(signal, async (limit) => {
      await perform(running, args, turn, limit).catch((error: unknown) => limit.aborted || fail(error));
      await settledTab(running, browser.viewport, limit);
    });
    await navigate(browser, undefined, signal, fail);
  }

  return browser.step(signal, (limit) => look(call, limit, fail));
}

export async function runSteps(call: Call): Promise<ToolOutput> {
  const { browser, turn, address, subject } = call;
  // What a half-edited page threw must not pass for an error of the page that is loaded now.
  const earlier = address ? browser.log.take(turn.keys).problems : [];
  const failures: string[] = [];
  const fail: Fail = (error) =>
    void failures.push(pageText(messageOf(error), turn.keys, MAX_FAILURE_CHARACTERS));
  const page = await useAndLook(call, fail).catch(fail);
  const messages = browser.log.take(turn.keys);
  const hasErrors = messages.problems.length > 0;
  const lines = [
    ...failures,
    ...(earlier.length > 0 ? ['Errors from before this load:', ...earlier] : []),
    ...(page?.heading ?? []),
    ...(page || hasErrors || messages.others.length > 0 ? describeLog(messages) : []),
    ...(page?.tree ?? []),
  ];

  return {
    text: lines.join('\n'),
    images: page?.images,
    isError: failures.length > 0,
    display: hasErrors ? { subject: turn.say('{0} (the page has errors)', subject) } : undefined,
  };
}
