/** Lines up rows as plain text. The first column is text, and the others are figures. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0);

  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function figure(count: number): string {
  return count.toLocaleString('en');
}
