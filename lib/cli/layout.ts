import { formatCount } from '../ops/words.js';
import { print, printable } from './output.js';

/** Lines that may hold file names. */
export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) print(lines.map(printable).join('\n'));
}

/** With a blank line between each block and the next. */
export function printBlocks(blocks: readonly string[][]): void {
  printLines(blocks.flatMap((lines) => ['', ...lines]).slice(1));
}

/** Pads the cells into columns, and leaves out a column that has only its heading. */
export function table(headings: readonly string[], rows: readonly string[][]): string[] {
  const all = [headings, ...rows].map((cells) => cells.map(printable));
  const columns = headings
    .map((_, index) => ({ index, width: all.reduce((most, cells) => Math.max(most, cells[index]?.length ?? 0), 0) }))
    .filter(({ index }) => rows.some((cells) => cells[index]));
  return all.map((cells) =>
    columns
      .map(({ index, width }) => (cells[index] ?? '').padEnd(width))
      .join('  ')
      .trimEnd(),
  );
}

/** Redraws one line of a terminal. Anywhere else it writes nothing, so that logs stay clean. */
export function showProgress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r${text}\u001b[K`);
}

export function progressBar(done: number, total: number): string {
  const filled = Math.round(30 * Math.min(done / total, 1));
  return `${'█'.repeat(filled)}${'░'.repeat(30 - filled)} ${formatCount(done)} of ${formatCount(total)}`;
}
