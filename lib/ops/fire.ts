import pMap from 'p-map';
import { firesEvenEmpty } from '../core/decide.js';
import { UsageError } from '../core/errors.js';
import { type Lane, laneOf, layoutOf, partitionLabel } from '../core/lane.js';
import { parseRequirement, parseTemplate } from '../core/template.js';
import type { Trigger } from '../core/trigger.js';
import { hasChunks, lanesOf } from '../engine/chunks.js';
import { keys } from '../engine/ledger.js';
import type { Ports, Wake } from '../engine/ports.js';
import { batches, read, retryConflicts } from '../engine/rows.js';
import { laneWrite } from '../engine/seal.js';
import { fireLane } from '../engine/steer.js';
import type { Version } from '../engine/store.js';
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
  const holding = await pMap(candidates, (lane) => hasChunks(ports.store, lane), { concurrency: 16 });
  const lanes = candidates.filter((_, index) => holding[index]);
  if (lanes.length > 1 && !all) {
    const some = someOf(
      lanes.map((lane) => `"${partitionLabel(lane)}"`),
      3,
    );
    throw new UsageError(`Files wait in ${plural(lanes.length, 'partition')}: ${some}. Give --partition, or --all.`);
  }
  // Each lane takes two writes: its state and its timer.
  const groups = batches(lanes, Math.floor(ports.store.maxWrites / 2));
  await pMap(groups, (group) => releaseAll(ports, group), { concurrency: 4 });
  return { trigger: trigger.name, partitions: lanes.map((lane) => lane.partition) };
}

/** A run may take the files first, or they may be deleted, so it is left to the dispatcher to see if any are left. */
async function releaseAll(ports: Ports, lanes: Lane[]): Promise<void> {
  const attempt = async (): Promise<Version | undefined> => {
    const rows = await read(ports.store, lanes.map(keys.lane));
    const writes = lanes.map((lane, index) => {
      const state = rows[index]?.value ?? {};
      const release = firesEvenEmpty(state) ? 'manual' : 'manualIfAny';
      return laneWrite(lane, rows[index], { ...state, release }, ports.clock.now());
    });
    const wakes = lanes.map((lane): Wake => ({ kind: 'lane', ...lane }));
    return commitAndWake(ports, writes, wakes);
  };
  if (lanes.length === 1) await retryConflicts(ports, attempt);
  else if ((await attempt()) === undefined) {
    // Among many lanes one may always be changing, so after a conflict each half goes by itself.
    for (const half of batches(lanes, Math.ceil(lanes.length / 2))) await releaseAll(ports, half);
  }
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
