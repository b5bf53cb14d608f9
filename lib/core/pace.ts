import { clamp, DAY, MINUTE, SECOND } from './time.js';
import type { Input } from './trigger.js';

/** A listing's cost on AWS, in dollars: S3's requests, the ledger's reads and the function's time. */
const COST_A_PASS = 2e-5;
const COST_A_FILE = 1.5e-8;
const MONTHLY_BUDGET = 0.9;

/** The time between the listings that back up events. */
export function reconcileIntervalMs({ reconcileIntervalMs: interval }: Input, files: number): number {
  if (interval !== 'auto') return interval === 'never' ? Infinity : interval;
  const affordable = (30 * DAY * (COST_A_PASS + files * COST_A_FILE)) / MONTHLY_BUDGET;
  return clamp(Math.round(affordable), 15 * MINUTE, 7 * DAY);
}

/** A look at a trigger's jobs reads all its active runs, so it rests a millisecond for each and lets more come due. */
export function restBetweenLooksMs(activeRuns: number, awaited: boolean): number {
  return Math.min(activeRuns, awaited ? 5 * SECOND : MINUTE);
}

/** The time between looks at a job: longer as it ages, and short while files wait for it to end. */
export function statusIntervalMs(ageMs: number, awaited: boolean): number {
  return Math.round(awaited ? clamp(ageMs / 10, 100, 5 * SECOND) : clamp(ageMs / 4, SECOND, MINUTE));
}
