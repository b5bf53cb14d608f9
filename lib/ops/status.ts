import pMap from 'p-map';
import { messageOf } from '../core/errors.js';
import { nextDeadline } from '../core/schedule.js';
import { clamp } from '../core/time.js';
import type { Incident, IncidentKind } from '../engine/activity.js';
import { readTriggers } from '../engine/catalog.js';
import { readIncidents } from '../engine/incidents.js';
import type { TriggerRecord } from '../engine/ledger.js';
import { pooled } from '../engine/pooled.js';
import type { Ports } from '../engine/ports.js';
import type { Key, Store } from '../engine/store.js';
import { type InputStatus, readInput } from './inputs.js';
import { MOST_ACTIVE_RUNS, type RunSummary, readActiveRuns, readLastRun, summarise } from './runs.js';
import { isLive, NO_HOST, readTrigger, type Site } from './site.js';
import { indexTimers, type TimerIndex } from './timer-index.js';
import { type Batch, readBatch } from './waiting.js';
import { atLeast, formatTime, iso, plural } from './words.js';

export interface Status {
  site: string;
  at: string;
  /** What stops every trigger, or belongs to none. */
  problems: string[];
  triggers: TriggerStatus[];
}

/** `failing`: files can't get through. `warning`: they can, but something needs a look. */
export type Health = 'ok' | 'warning' | 'failing' | 'paused' | 'removed';

export interface TriggerStatus {
  name: string;
  health: Health;
  paused: boolean;
  /** The one line that matters most. */
  summary: string;
  target: string;
  inputs: InputStatus[];
  waiting: Batch[];
  /** Partitions that may hold files too, and were not looked at. If `capped`, there are more than `count`. */
  unseenPartitions: { count: number; capped: boolean };
  /** The first few. `incidentCount` counts all. */
  incidents: { kind: IncidentKind; message: string; since: string }[];
  incidentCount: number;
  /** The first few. */
  activeRuns: RunSummary[];
  lastRun?: RunSummary;
  nextDeadline?: string;
}

const BLOCKING: readonly IncidentKind[] = ['sourceFailing', 'targetFailing', 'selectFailing', 'engineFailing'];

/** One status reads about this much, shared among the triggers that have anything waiting. */
const LANES_IN_ALL = 200;
const FILES_IN_ALL = 100_000;

const MOST_INCIDENTS = 10;

/** Of all triggers, or of one in more depth. */
export async function readStatus(site: Site, only?: string): Promise<Status> {
  const ports = { ...site.ports, store: poolingGets(site.ports.store) };
  const now = ports.clock.now();
  const records = only === undefined ? await readTriggers(ports.store) : [await readTrigger(ports, only)];
  const [timersOf, incidents, deadLetters] = await Promise.all([
    indexTimers(ports.store, only),
    readIncidents(ports.store, only, now),
    deadLetterProblem(site),
  ]);
  const incidentsOf = new Map<string, Incident[]>();
  for (const incident of incidents) {
    const own = incidentsOf.get(incident.trigger) ?? [];
    own.push(incident);
    incidentsOf.set(incident.trigger, own);
  }

  const timers = records.map(({ definition }) => timersOf(definition.name));
  const busy = timers.filter(({ lanes }) => lanes.length > 0);
  const mostLanes = only === undefined ? clamp(Math.floor(LANES_IN_ALL / busy.length), 1, 5) : LANES_IN_ALL / 4;
  const lanes = busy.reduce((sum, index) => sum + Math.min(index.lanes.length, mostLanes), 1);
  const mostFiles = 10 ** clamp(Math.floor(Math.log10(FILES_IN_ALL / lanes)), 2, 4);
  const triggers = await pMap(
    records,
    (record) => {
      const { name } = record.definition;
      return triggerStatus(ports, record, timersOf(name), incidentsOf.get(name) ?? [], { mostLanes, mostFiles });
    },
    { concurrency: 32 },
  );
  const unowned = (incidentsOf.get('') ?? []).slice(0, MOST_INCIDENTS).map(({ message }) => message);
  return {
    site: site.name,
    at: iso(now),
    problems: [...standstill(site, timers), ...deadLetters, ...unowned],
    triggers: triggers.filter(
      ({ health, waiting, activeRuns }) => only || health !== 'removed' || waiting.length + activeRuns.length > 0,
    ),
  };
}

/** The triggers are looked at side by side, and each asks for a few rows at a time. */
function poolingGets(store: Store): Store {
  const { shards, maxWrites } = store;
  const get = pooled((keys: Key[]) => store.get(keys), process.nextTick);
  return { shards, maxWrites, get, scan: store.scan.bind(store), commit: store.commit.bind(store) };
}

/** Says so if nothing is doing the triggers' work. */
export function standstill({ ports, hostIsRunning }: Site, timers: readonly TimerIndex[]): string[] {
  if (hostIsRunning?.() === false) return [NO_HOST];
  const now = ports.clock.now();
  const dueAt = timers.reduce((first, { firstDueAt }) => Math.min(first, firstDueAt), Infinity);
  if (dueAt > now - ports.limits.claimMs) return [];
  const cause = hostIsRunning
    ? 'the host is stuck, suspended or far behind. See its log'
    : "the sweep has stopped, or the functions are failing or far behind. See the stack's schedule, alarms and logs";
  return [`Work that was due at ${formatTime(dueAt, now)} has not been done: ${cause}.`];
}

async function deadLetterProblem({ deadLetters }: Site): Promise<string[]> {
  try {
    const count = await deadLetters?.count();
    return count ? [`${plural(count, 'dead letter')}. Mend the cause, then run "landfall redrive".`] : [];
  } catch (error) {
    return [`The dead letters can't be counted: ${messageOf(error)}`];
  }
}

async function triggerStatus(
  ports: Ports,
  record: TriggerRecord,
  timers: TimerIndex,
  incidents: Incident[],
  { mostLanes, mostFiles }: { mostLanes: number; mostFiles: number },
): Promise<TriggerStatus> {
  const { store, clock } = ports;
  const { name, target, expect } = record.definition;
  const [inputs, active, last] = await Promise.all([
    Promise.all(record.definition.inputs.map((input) => readInput(ports, record, input, timers))),
    timers.hasRuns ? readActiveRuns(store, name) : [],
    readLastRun(store, name),
  ]);
  const batches = await pMap(
    timers.lanes.slice(0, mostLanes),
    ({ lane }) => readBatch(ports, record, lane, { active, mostFiles }),
    { concurrency: 8 },
  );
  const blocks = ({ kind }: Incident): number => Number(BLOCKING.includes(kind));
  const worst = incidents.sort((a, b) => blocks(b) - blocks(a) || b.since - a.since);
  const trouble = worst[0] && (blocks(worst[0]) ? 'failing' : 'warning');
  const deadline = expect && isLive(record) ? nextDeadline(expect, clock.now()) : undefined;
  const facts: Omit<TriggerStatus, 'summary'> = {
    name,
    health: !isLive(record) ? 'removed' : record.paused && trouble !== 'failing' ? 'paused' : (trouble ?? 'ok'),
    paused: record.paused,
    target: target.type,
    inputs,
    waiting: batches.flatMap((batch) => batch ?? []),
    unseenPartitions: { count: timers.lanes.length - batches.length, capped: timers.capped },
    incidents: worst.slice(0, MOST_INCIDENTS).map(({ kind, message, since }) => ({ kind, message, since: iso(since) })),
    incidentCount: incidents.length,
    activeRuns: active.map(summarise),
    lastRun: last && summarise(last),
    nextDeadline: deadline === undefined ? undefined : iso(deadline),
  };
  return { ...facts, summary: headline(facts) };
}

function headline({
  health,
  incidents,
  waiting,
  unseenPartitions,
  activeRuns,
}: Omit<TriggerStatus, 'summary'>): string {
  const [first] = waiting;
  if (incidents[0] && (health === 'failing' || health === 'warning')) return incidents[0].message;
  if (unseenPartitions.count > 0) {
    return `files may wait in ${atLeast(waiting.length + unseenPartitions.count, unseenPartitions.capped, 'partition')}`;
  }
  if (first) return waiting.length > 1 ? `files wait in ${plural(waiting.length, 'partition')}` : first.summary;
  if (activeRuns.length === 0) return 'nothing waits';
  return `${atLeast(activeRuns.length, activeRuns.length === MOST_ACTIVE_RUNS, 'run')} under way`;
}
