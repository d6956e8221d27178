/** The way in for the command tools. A line that names no check loads none of the rest. */
import type { ToolOutput } from '../../agent/tool.ts';
import { mayHoldCheck } from '../../permissions/shell/checks.ts';
import type { Ending } from '../../workspace/processes/command.ts';
import type { Terminal } from '../../workspace/processes/terminal.ts';
import type { CheckedLine, CheckOrder } from './checked-line.ts';

const terminalLines = new WeakMap<Terminal, CheckedLine>();

/** Undefined for a line with no check on it. Close the result once the line has ended. */
export async function openChecks(order: CheckOrder): Promise<CheckedLine | undefined> {
  return order.isRequired || mayHoldCheck(order.command)
    ? (await import('./checked-line.ts')).CheckedLine.open(order)
    : undefined;
}

/** Keeps the line for the calls that look at its terminal later, and closes it when that ends. */
export function followInTerminal(terminal: Terminal, line: CheckedLine): void {
  terminalLines.set(terminal, line);
  void terminal.ended.then(() => line.close());
}

export async function withTerminalChecks(
  terminal: Terminal,
  output: ToolOutput,
  ending: Ending | undefined,
): Promise<ToolOutput> {
  return terminalLines.get(terminal)?.report(output, ending) ?? output;
}
