import type { Receipt } from '../../../protocol/receipt.ts';
import { revealLine } from '../../plain-text.ts';
import { type ReceiptLine, receiptLines } from '../../receipt-text.ts';
import { wrap } from '../display/layout.ts';
import type { Style, Theme } from '../display/theme.ts';

export function drawReceipt(receipt: Receipt, theme: Theme, width: number): string[] {
  const styles: Record<ReceiptLine['tone'], Style> = {
    plain: (text) => text,
    good: theme.success,
    doubtful: theme.warning,
    bad: theme.danger,
  };
  const bar = theme.accent('▌ ');

  // Every row starts in the margin, where the text of a reply cannot, so a model cannot forge a receipt.
  return receiptLines(receipt, theme.say)
    .flatMap(({ tone, text }, index) =>
      wrap((index === 0 ? theme.bold : styles[tone])(revealLine(text)), width - 2, ''),
    )
    .map((row) => bar + row);
}
