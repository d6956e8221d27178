/** The lists that a question is answered from. Each `handleInput` returns whether the key meant anything there. */
import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import type { ChecklistQuestion, Option } from '../../../protocol/questions.ts';
import { cleanLine, clip, INDENT, wrap } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import { isEnter, isKey } from '../editor/keyboard.ts';
import { Menu } from '../editor/menu.ts';
import { SearchList } from '../editor/search-list.ts';

export interface Choice {
  label: string;
  hint?: string;
  /** Picks this choice in one stroke. */
  key: 'y' | 'a' | 'p' | 'n';
  pick(): void;
}

interface Look {
  theme: Theme;
  width: number;
  focused: boolean;
  /** Whether a row that is not selected may take several lines. */
  wraps: boolean;
}

function drawChoice(
  { label, hint, lead }: { label: string; hint?: string; lead?: string },
  isSelected: boolean,
  { theme, width, focused, wraps }: Look,
): string[] {
  const { accent, bold, muted } = theme;
  const isCurrent = focused && isSelected;
  const style = isCurrent ? accent : focused ? String : muted;
  const marker = (isCurrent ? accent('→ ') : INDENT) + (lead ? style(bold(lead)) : '');
  const text = style(cleanLine(label)) + (hint ? `  ${muted(cleanLine(hint))}` : '');

  if (!wraps && !isSelected) {
    return [clip(marker + text, width)];
  }

  // With no letter or box before it, a second row would pass for another option.
  const overhang = lead ? '' : INDENT;
  const rows =
    visibleWidth(marker + text) <= width ? [marker + text] : wrap(text, width - overhang.length, marker);

  return rows.map((row, index) => (index === 0 ? row : overhang + row));
}

/** A few choices, each with its letter. */
export class ChoiceList {
  private readonly menu: Menu<Choice>;

  constructor(
    choices: Choice[],
    private readonly theme: Theme,
    selected = 0,
  ) {
    this.menu = new Menu(choices, choices.length, selected);
  }

  handleInput(data: string): boolean {
    const choice = isEnter(data)
      ? this.menu.selected
      : this.menu.items.find(({ key }) => isKey(data, key, `shift+${key}`));

    choice?.pick();

    return choice !== undefined || this.menu.handleInput(data);
  }

  render(width: number, focused: boolean): string[] {
    const look = { theme: this.theme, width, focused, wraps: true };

    return this.menu.render(this.theme, (choice, isSelected) =>
      drawChoice({ ...choice, lead: `${choice.key}  ` }, isSelected, look),
    );
  }
}

/** Any number of options, which typing narrows. */
export class OptionList {
  private readonly list: SearchList<Option>;
  private readonly isShort: boolean;

  constructor(
    options: readonly Option[],
    private readonly theme: Theme,
    height: number,
    private readonly pick: (option: Option) => void,
    initial?: string,
  ) {
    const selected = Math.max(
      0,
      options.findIndex(({ value }) => value === initial),
    );

    this.list = new SearchList(
      options,
      ({ label, hint = '' }) => `${label} ${hint}`,
      theme,
      height,
      selected,
    );
    this.isShort = options.length <= height / 2;
  }

  handleInput(data: string): boolean {
    const { selected } = this.list.menu;

    if (selected && isEnter(data)) {
      this.pick(selected);
    }

    return isEnter(data) || this.list.handleInput(data);
  }

  render(width: number, focused: boolean): string[] {
    const { list, theme, isShort } = this;
    const look = { theme, width, focused, wraps: isShort };

    return [
      ...list.menu.render(theme, (option, isSelected) => drawChoice(option, isSelected, look)),
      ...(list.isNarrowed || !isShort ? list.renderQuery(theme.say('Search:'), width, focused) : []),
    ];
  }
}

/** Options of which any number may be ticked. */
export class Checklist {
  private readonly menu: Menu<ChecklistQuestion['options'][number]>;

  constructor(
    options: ChecklistQuestion['options'],
    private readonly theme: Theme,
    height: number,
    private readonly confirm: (ticked: Option[]) => void,
  ) {
    this.menu = new Menu(structuredClone(options), height);
  }

  handleInput(data: string): boolean {
    const { items, selected } = this.menu;

    if (isEnter(data)) {
      this.confirm(items.filter(({ checked }) => checked));
    } else if (selected && isKey(data, 'space')) {
      selected.checked = !selected.checked;
    } else {
      return this.menu.handleInput(data);
    }

    return true;
  }

  render(width: number, focused: boolean): string[] {
    const look = { theme: this.theme, width, focused, wraps: false };

    return this.menu.render(this.theme, (option, isSelected) =>
      drawChoice({ ...option, lead: option.checked ? '[x] ' : '[ ] ' }, isSelected, look),
    );
  }
}
