/** What a user's hands do to a page. The functions given to `evaluate` run inside it. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ElementHandle, KeyInput, Page } from 'puppeteer-core';
import type { BrowserArguments } from './arguments.ts';
import type { Tab } from './tab.ts';

const WAIT_SECONDS = 20;
const WAIT_ROUND_MS = 250;
const MAX_KEYSTROKES = 200;

const KEY_NAMES: Record<string, string> = {
  ctrl: 'Control',
  cmd: 'Meta',
  esc: 'Escape',
  return: 'Enter',
  up: 'ArrowUp',
  down: 'ArrowDown',
  left: 'ArrowLeft',
  right: 'ArrowRight',
};

/** Throws where a user's click would not land, since Puppeteer clicks whatever is on top. */
async function click(element: ElementHandle): Promise<void> {
  const obstacle = await element.evaluate((node) => {
    node.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });

    const box = [...node.getClientRects()].find(({ width, height }) => width > 0 && height > 0);
    const root = node.getRootNode() as Document;
    const top = box && root.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    const link = node.closest('a')?.href;

    if (node.matches(':disabled') || node.closest('button:disabled')) {
      return 'it is disabled';
    }

    if (link && !/^(https?|javascript|blob|data):/.test(link)) {
      return `it would start another program, for ${link}`;
    }

    if (!box) {
      return 'it is not visible';
    }

    const isReached =
      !top || node.contains(top) || top.contains(node) || top.closest('label')?.control === node;

    return isReached ? undefined : `it is covered by ${(top.cloneNode() as Element).outerHTML}`;
  });

  if (obstacle) {
    throw new Error(`Not clicked: ${obstacle}.`);
  }

  await element.click();
}

/** Resolves to the options if none has this label or value. */
function choose(list: ElementHandle, text: string): Promise<string[] | undefined> {
  return list.evaluate((node, wanted) => {
    const select = node.closest('select') as HTMLSelectElement;
    const options = [...select.options].filter(({ disabled }) => !disabled);
    const chosen =
      options.find(({ label }) => label === wanted) ?? options.find(({ value }) => value === wanted);

    if (!chosen) {
      return options.map(({ label }) => label);
    }

    chosen.selected = true;
    select.dispatchEvent(new Event('input', { bubbles: true }));
    select.dispatchEvent(new Event('change', { bubbles: true }));

    return undefined;
  }, text);
}

/** For a field that is set with a picker. Resolves to whether it took the value. */
function setValue(field: ElementHandle, text: string): Promise<boolean> {
  return field.evaluate((node, value) => {
    // React notices only what goes round the element's own setter.
    Reflect.set(HTMLInputElement.prototype, 'value', value, node);
    node.dispatchEvent(new Event('input', { bubbles: true }));
    node.dispatchEvent(new Event('change', { bubbles: true }));

    return (
      (node as HTMLInputElement).value === value.toLowerCase() || (node as HTMLInputElement).value === value
    );
  }, text);
}

async function typeKeys({ keyboard }: Page, text: string): Promise<void> {
  // A typed line break is Enter, which would send the form.
  await (text.length > MAX_KEYSTROKES || text.includes('\n')
    ? keyboard.sendCharacter(text)
    : keyboard.type(text));
}

async function type(page: Page, field: ElementHandle, text: string): Promise<void> {
  const kind = await field.evaluate((node) => {
    const input = node as HTMLInputElement;

    if (node.matches('select:enabled')) {
      return 'list';
    }

    if (node.matches('input:enabled') && /^(date|time|month|week|range|color)/.test(input.type)) {
      return 'picker';
    }

    if (!node.matches(':read-write')) {
      return undefined;
    }

    input.focus();

    if (input.select) {
      input.select();
    } else {
      getSelection()?.selectAllChildren(node);
    }

    return 'text';
  });

  if (kind === 'list') {
    const options = await choose(field, text);

    if (options) {
      throw new Error(`There is no such option. The options are: ${options.join(', ')}.`);
    }
  } else if (kind === 'picker') {
    if (!(await setValue(field, text))) {
      throw new Error('The field did not take this value. Use a form such as 2030-01-31, 14:30 or #ff0000.');
    }
  } else if (kind === 'text') {
    await (text ? typeKeys(page, text) : page.keyboard.press('Delete'));
  } else {
    throw new Error('Not typed: this is not a field, or it is disabled or read-only.');
  }
}

/** `chord` is a key, or keys held together as in `Control+a`. */
async function press({ keyboard }: Page, chord: string): Promise<void> {
  const keys = chord
    .split(/\+(?!$)/)
    .map((key) => KEY_NAMES[key.toLowerCase()] ?? key.replace(/^.(?=.)/, (first) => first.toUpperCase()));
  const held: KeyInput[] = [];

  try {
    for (const key of keys as KeyInput[]) {
      await keyboard.down(key);
      held.unshift(key);
    }
  } finally {
    for (const key of held) {
      await keyboard.up(key);
    }
  }
}

async function waitForText(
  tab: Tab,
  text: string,
  keys: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + WAIT_SECONDS * 1000;
  const bare = (words: string): string => words.replace(/\s+/g, '').toLowerCase();

  async function isShown(): Promise<boolean> {
    const { entries } = await tab.tree.read(keys);

    return bare(entries.map((entry) => entry.text + (entry.node.value ?? '')).join('')).includes(bare(text));
  }

  // A page that is navigating cannot be read.
  while (!(await isShown().catch(() => false))) {
    if (performance.now() > deadline) {
      throw new Error(`The text did not show within ${WAIT_SECONDS} seconds.`);
    }

    await sleep(WAIT_ROUND_MS, undefined, { signal });
  }
}

/** Does the part of a call that acts on the page in front. */
export async function act(
  tab: Tab,
  { action, target, text = '' }: BrowserArguments,
  keys: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const { page } = tab;

  if (action === 'wait') {
    return waitForText(tab, text, keys, signal);
  }

  const element = target ? await tab.tree.find(target.trim(), keys) : undefined;

  if (action === 'press') {
    await element?.focus();
    await press(page, text);
  } else if (action === 'type') {
    await (element ? type(page, element, text) : typeKeys(page, text));
  } else if (element && action === 'click') {
    const option = await element.evaluate((node) =>
      node.matches('option') ? (node as HTMLOptionElement).label : null,
    );

    await (option === null ? click(element) : choose(element, option));
  } else {
    await (action === 'hover' ? element?.hover() : element?.scrollIntoView());
  }
}
