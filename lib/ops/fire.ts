import pMap from 'p-map';
import type { LaneState } from '../core/decide.js';
import { UsageError } from '../core/errors.js';
import { type Lane, laneOf, layoutOf, partitionLabel } from '../core/lane.js';
import { parseRequirement, parseTemplate } from '../core/template.js';
import type { Trigger } from '../core/trigger.js';
import { hasChunks, lanesOf, newestChunk, readHeads } from '../engine/chunks.js';
import { keys } from '../engine/ledger.js';
import type { Ports, Wake } from '../engine/ports.js';
import { batches, read, retryConflicts } from '../engine/rows.js';
import { laneWrite } from '../engine/seal.js';
import { fireLane } from '../engine/steer.js';
import type { Store } from '../engine/store.js';
import { commitAndWake } from '../engine/timers.js';
import { readLiveTrigger } from './site.js';
import { plural, someOf } from './words.js';

export interface FireRequest {
  trigger?: string;
  partition?: Record<string, string>;
  /** Every partition in which anything waits. */
  all?: boolean;
  /** Even with no files. */
  empty?: boolean;
}

/** Has what waits go into a run now. Answers with the partitions that will fire, which are none if nothing waits. */
export async function fire(
  ports: Ports,
  { trigger: name, partition, all, empty }: FireRequest,
): Promise<{ trigger: string; partitions: Lane['partition'][] }> {
  const { definition: trigger } = await readLiveTrigger(ports, name);
  if (empty) {
    const lane = namedLane(trigger, partition ?? {});
    await fireLane(ports, lane);
    return { trigger: trigger.name, partitions: [lane.partition] };
  }
  const candidates = partition
    ? [namedLane(trigger, partition)]
    : (await lanesOf(ports.store, trigger.name)).filter(({ stray, layout }) => !stray && layout === layoutOf(trigger));
  const lanes = all ? candidates : await theOneHolding(ports.store, candidates);
  // Each lane takes two writes: its state and its timer.
  const groups = [...batches(lanes, Math.floor(ports.store.maxWrites / 2))];
  const fired = await pMap(groups, (group) => fireHolding(ports, group), { concurrency: 4 });
  return { trigger: trigger.name, partitions: fired.flat().map((lane) => lane.partition) };
}

/** Throws if there are several. */
async function theOneHolding(store: Store, candidates: Lane[]): Promise<Lane[]> {
  const holding = await pMap(candidates, (lane) => hasChunks(store, lane), { concurrency: 16 });
  const lanes = candidates.filter((_, index) => holding[index]);
  if (lanes.length <= 1) return lanes;
  const some = someOf(
    lanes.map((lane) => `"${partitionLabel(lane)}"`),
    3,
  );
  throw new UsageError(`Files wait in ${plural(lanes.length, 'partition')}: ${some}. Give --partition, or --all.`);
}

/** Sealing rewrites a lane's state, so if a run takes the files after this has seen them, its commit fails. */
async function fireHolding(ports: Ports, lanes: Lane[]): Promise<Lane[]> {
  const { store, clock } = ports;
  const attempt = async (): Promise<Lane[] | undefined> => {
    const states = await read(store, lanes.map(keys.lane));
    const all = lanes.map((lane, index) => ({ lane, row: states[index] }));
    const waits = await pMap(all, ({ lane, row }) => hasUnclaimed(store, lane, row?.value), { concurrency: 16 });
    const firing = all.filter((_, index) => waits[index]);
    if (firing.length === 0) return [];
    const writes = firing.map(({ lane, row }) =>
      laneWrite(lane, row, { ...row?.value, release: 'manual' }, clock.now()),
    );
    const wakes = firing.map(({ lane }): Wake => ({ kind: 'lane', ...lane }));
    return (await commitAndWake(ports, writes, wakes)) === undefined ? undefined : firing.map(({ lane }) => lane);
  };
  if (lanes.length === 1) return retryConflicts(ports, attempt);
  // Among many lanes one may always be changing, so after a conflict each half goes by itself.
  const halves = [...batches(lanes, Math.ceil(lanes.length / 2))];
  return (await attempt()) ?? (await pMap(halves, (half) => fireHolding(ports, half), { concurrency: 1 })).flat();
}

/** Whether files wait that a run which is being built is not sure to take. */
async function hasUnclaimed(store: Store, lane: Lane, state: LaneState | undefined): Promise<boolean> {
  const claim = state?.building?.claim;
  if (!claim || claim.limit !== undefined || Object.keys(claim.folders).length > 0) return hasChunks(store, lane);
  const newest = await Promise.all(
    (await readHeads(store, lane, claim.tracks)).map((head) => newestChunk(store, head)),
  );
  return newest.some((row) => row && row.value.at > claim.cutoffAt);
}

function namedLane(trigger: Trigger, partition: Lane['partition']): Lane {
  const { require: [required] = [], partitionBy } = trigger.inputs[0] ?? {};
  const names = required ? parseRequirement(required).names : partitionBy ? parseTemplate(partitionBy).names : [];
  if ([...names].sort().join() === Object.keys(partition).sort().join()) return laneOf(trigger, partition);
  const flags = names.map((name) => `--partition ${name}=…`).join(' ');
  throw new UsageError(
    flags
      ? `Name a partition of ${trigger.name} with ${flags}`
      : `${trigger.name} has no partitions. Leave out --partition.`,
  );
}
