import pMap from 'p-map';
import { UsageError } from '../core/errors.js';
import { type Lane, laneOf, layoutOf, partitionLabel } from '../core/lane.js';
import { parseRequirement, parseTemplate } from '../core/template.js';
import type { Trigger } from '../core/trigger.js';
import { hasChunks, lanesOf } from '../engine/chunks.js';
import type { Ports } from '../engine/ports.js';
import { fireLanes } from '../engine/steer.js';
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
    await fireLanes(ports, [lane], { evenEmpty: true });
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
  await fireLanes(ports, lanes);
  return { trigger: trigger.name, partitions: lanes.map((lane) => lane.partition) };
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
