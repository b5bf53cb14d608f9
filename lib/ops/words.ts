import { DAY, HOUR, MINUTE, SECOND } from '../core/time.js';
import type { RunSummary } from './runs.js';

/** Loading the locale's data takes 20 ms, which a small count can do without. */
export function formatCount(count: number): string {
  return count < 1000 ? String(count) : count.toLocaleString('en');
}

/** Such as `1 file` or `1,200 files`. */
export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const UNITS = [
  [DAY, 'd'],
  [HOUR, 'h'],
  [MINUTE, 'm'],
  [SECOND, 's'],
] as const;

/** In at most two units, as an option would take it: `250ms`, `1.5s`, `1h30m`. */
export function formatDuration(ms: number): string {
  if (ms < SECOND) return `${Math.round(ms)}ms`;
  if (ms < MINUTE) return `${Number((ms / SECOND).toFixed(1))}s`;
  const first = UNITS.findIndex(([size]) => ms >= size);
  return UNITS.slice(first, first + 2)
    .map(([size, unit], index) => [Math.floor((index === 0 ? ms : ms % (UNITS[first]?.[0] ?? 1)) / size), unit])
    .filter(([count]) => count !== 0)
    .flat()
    .join('');
}

/** A count that stopped at a limit, such as `10,000+ files`. */
export function atLeast(count: number, capped: boolean, noun: string): string {
  return capped ? `${formatCount(count)}+ ${noun}s` : plural(count, noun);
}

/** In the reader's time zone, with its date unless that is today's. */
export function formatTime(at: number, now?: number): string {
  const date = new Date(at);
  const wall = new Date(at - date.getTimezoneOffset() * MINUTE).toISOString();
  const today = now !== undefined && date.toDateString() === new Date(now).toDateString();
  return wall.slice(today ? 11 : 0, 19).replace('T', ' ');
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

/** The first few, and how many more there are. */
export function someOf(names: readonly string[], most = 8): string {
  const more = names.length - most;
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${formatCount(more)} more` : '');
}

export function sentence(text: string): string {
  return /[.?!]$/.test(text) ? text : `${text}.`;
}

export function iso(at: number): string {
  return new Date(at).toISOString();
}

/** Escapes whatever a terminal or a page would obey rather than show. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** How long a run's job took; empty until it has ended, or if its target doesn't say. */
export function tookOf({ outcome, startedAt, endedAt }: RunSummary): string {
  return startedAt && endedAt && outcome !== 'started'
    ? formatDuration(Date.parse(endedAt) - Date.parse(startedAt))
    : '';
}
