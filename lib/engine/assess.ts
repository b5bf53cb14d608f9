import { type Decision, decide, type LaneState, type Situation } from '../core/decide.js';
import { type Lane, needsOf } from '../core/lane.js';
import { modeOf } from './detection.js';
import { type Feed, feedsOf } from './feed.js';
import { keys, partitions, type SourceState, type TriggerRecord } from './ledger.js';
import type { Ports } from './ports.js';
import { read, scan } from './rows.js';
import type { Row } from './store.js';
import { type Survey, survey } from './survey.js';
import { Tallier } from './tally.js';

/** A lane's decision, with all that was read to reach it. */
export interface Assessment {
  record: TriggerRecord;
  lane: Lane;
  situation: Situation;
  decision: Decision;
  survey: Survey;
  /** What the lane should remember of its counts. It is its state's own unless there is something to write. */
  tallies: LaneState['tallies'];
  /** The rows that a commit which acts on the decision must find unchanged. `slots` is absent where there is no limit. */
  rows: { state?: Row<LaneState>; slots?: { row?: Row } };
  /** The inputs that only polling notices, each with the start of its last whole listing. */
  polled: PolledInput[];
}

export interface PolledInput {
  feed: Feed;
  listedAt: number;
  state?: SourceState;
}

/** Decides for a lane, and writes nothing. Without `exact`, a count that falls short may be too high. */
export async function assess(
  ports: Ports,
  record: TriggerRecord,
  lane: Lane,
  { exact = false }: { exact?: boolean } = {},
): Promise<Assessment> {
  const { store } = ports;
  const { definition: trigger, paused } = record;
  // The clock, the listings and the slots are all read before what they vouch for.
  const now = ports.clock.now();
  const [[state, slots], polled, limit] = await Promise.all([
    read(store, [keys.lane(lane), keys.slots(trigger.name)]),
    trigger.waitAfterLastChangeMs > 0 ? polledInputs(ports, record) : [],
    concurrencyLimit(ports, record),
  ]);
  const needs = needsOf(trigger, lane);
  const tallier = new Tallier(ports, lane, { now, exact }, state?.value.tallies);
  const [found, active] = await Promise.all([
    survey(ports, trigger, lane, needs, tallier),
    limit < Infinity ? scan(store, partitions.activeRuns(trigger.name), { limit }) : [],
  ]);
  const { lastChangeAt } = found.waiting;
  const situation: Situation = {
    trigger,
    paused,
    needs,
    state: state?.value ?? {},
    // A deploy restarts the quiet period: files may have been deleted from a lane of the layout before.
    waiting: { ...found.waiting, lastChangeAt: lastChangeAt && Math.max(lastChangeAt, record.changedAt) },
    freeSlots: limit - active.length,
    listedAt: Math.min(...polled.map(({ listedAt }) => listedAt)),
    now,
  };
  const rows = { state, slots: limit < Infinity ? { row: slots } : undefined };
  return {
    record,
    lane,
    situation,
    decision: decide(situation),
    survey: found,
    tallies: tallier.tallies,
    rows,
    polled,
  };
}

export async function polledInputs(ports: Ports, record: TriggerRecord): Promise<PolledInput[]> {
  const inputs = await Promise.all(
    feedsOf(ports, record).map(async (feed) => {
      const [state, detection] = await read(ports.store, [keys.source(feed.watch.id), keys.detection(feed.watch.id)]);
      if (modeOf(feed.input, detection?.value, state?.value).mode === 'events') return [];
      return [{ feed, state: state?.value, listedAt: state?.value.lastListing?.startedAt ?? -Infinity }];
    }),
  );
  return inputs.flat();
}

/** Only a target that can say when a job has ended can be held to a limit. */
export async function concurrencyLimit(ports: Ports, { definition }: TriggerRecord): Promise<number> {
  const { maxConcurrentRuns, target, name } = definition;
  return maxConcurrentRuns !== undefined && (await ports.target(target, name)).status ? maxConcurrentRuns : Infinity;
}
