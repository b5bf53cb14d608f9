import { type LaneState, unmetNeeds } from '../core/decide.js';
import { isPartitioned, type Lane, laneId, laneOf, type Need, needsOf, partitionLabel } from '../core/lane.js';
import { duePartition, nextDeadline } from '../core/schedule.js';
import { MINUTE } from '../core/time.js';
import type { Expectation, Trigger } from '../core/trigger.js';
import { polledInputs } from './assess.js';
import { raise } from './incidents.js';
import { keys, type TriggerRecord } from './ledger.js';
import type { Ports, Wake } from './ports.js';
import { put, read } from './rows.js';
import { laneWrite } from './seal.js';
import type { Row } from './store.js';
import { survey } from './survey.js';
import { commitAndWake, type Outcome } from './timers.js';
import { awaitListing } from './waiters.js';

/** How long a deadline waits for a polled source's listing, lest it call files late that are there. */
const LISTING_GRACE_MS = 5 * MINUTE;

export function lateIncident(lane: Lane, deadline: number): { trigger: string; kind: 'filesLate'; subject: string } {
  return { trigger: lane.trigger, kind: 'filesLate', subject: `${laneId(lane)}/${new Date(deadline).toISOString()}` };
}

/** Deals with the trigger's next deadline if it has passed. Those missed while nothing ran are dealt with in turn. */
export async function checkDeadline(ports: Ports, record: TriggerRecord): Promise<Outcome> {
  const { store, clock } = ports;
  const { definition: trigger } = record;
  const { expect } = trigger;
  if (!expect || record.removedAt !== undefined) return {};
  const key = keys.deadline(trigger.name);
  const schedule = `${expect.by} ${expect.timeZone}`;
  const [row] = await read(store, [key]);
  if (row?.value.schedule !== schedule) {
    await store.commit([put(key, row, { schedule, at: record.changedAt })]);
    return { next: clock.now() };
  }
  const previous = row.value.at;
  const deadline = nextDeadline(expect, previous);
  if (deadline === undefined || clock.now() < deadline) return { next: deadline };

  const graceEnd = Math.max(deadline, record.changedAt) + LISTING_GRACE_MS;
  const behind = (await polledInputs(ports, record)).filter(
    ({ listedAt, state }) => listedAt < deadline && !state?.failure,
  );
  if (behind.length > 0 && clock.now() < graceEnd) {
    for (const { feed } of behind) await awaitListing(feed, deadline, { kind: 'deadline', trigger: trigger.name });
    return { next: graceEnd };
  }

  const lane = laneOf(trigger, duePartition(expect, deadline));
  const { state, missing } = await findMissing(ports, trigger, lane, { previous, deadline });
  const writes = [put(key, row, { schedule, at: deadline })];
  const wakes: Wake[] = [];
  if (missing.length > 0) {
    await raise(ports, { ...lateIncident(lane, deadline), message: lateMessage(expect, lane, deadline, missing) });
    let release = state?.value.release;
    // Where a person has called for a run too, one serves both, and it must no longer lapse.
    if (expect.onMissing === 'fire') release = release === 'manualIfAny' ? 'manual' : (release ?? 'deadline');
    writes.push(laneWrite(lane, state, { ...state?.value, missedAt: deadline, release }, clock.now()));
    wakes.push({ kind: 'lane', ...lane });
  }
  await commitAndWake(ports, writes, wakes);
  return { next: clock.now() };
}

async function findMissing(
  ports: Ports,
  trigger: Trigger,
  lane: Lane,
  span: { previous: number; deadline: number },
): Promise<{ state?: Row<LaneState>; missing: Need[] }> {
  const needs = needsOf(trigger, lane);
  const { waiting } = await survey(ports, trigger, lane, needs);
  // After the survey: files that have left the lane since then show here as a run.
  const [state] = await read(ports.store, [keys.lane(lane)]);
  return { state, missing: hasFired(lane, state?.value ?? {}, span) ? [] : unmetNeeds(trigger, needs, waiting) };
}

function hasFired(
  lane: Lane,
  { lastFiredAt, missedAt }: LaneState,
  { previous, deadline }: { previous: number; deadline: number },
): boolean {
  if (lastFiredAt === undefined || isPartitioned(lane)) return lastFiredAt !== undefined;
  // Nothing says which deadline an unpartitioned run is for. After a missed one, it counts for the nearer.
  return lastFiredAt > (missedAt === previous ? (previous + deadline) / 2 : previous);
}

function lateMessage({ timeZone }: Expectation, lane: Lane, deadline: number, missing: Need[]): string {
  const time = new Date(deadline).toLocaleString('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  const partition = isPartitioned(lane) ? ` for ${partitionLabel(lane)}` : '';
  return `Due by ${time} (${timeZone}) and missing${partition}: ${missing.map(({ label }) => label).join(', ')}.`;
}
