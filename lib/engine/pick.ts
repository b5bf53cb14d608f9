import { type Claim, takes } from '../core/claim.js';
import { isPartitioned } from '../core/lane.js';
import type { Assessment } from './assess.js';
import { headsOn } from './chunks.js';
import type { Ports } from './ports.js';
import { claimedEntries, type Entry, entriesIn, firstInOrder } from './survey.js';
import { chunksUnder } from './under-folder.js';

/** A claim, and the files that it takes, a chunk at a time and in order of arrival. */
export interface Picked {
  claim: Claim;
  chunks: AsyncIterable<Entry[]>;
}

/** Narrows the claim of a lane that fires. This is left until then because a decision needs only the counts. */
export async function pick(ports: Ports, assessment: Assessment, wide: Claim): Promise<Picked> {
  const { survey, situation } = assessment;
  const { order } = situation.trigger;
  if (order && wide.limit !== undefined && !wide.last) {
    const { picked, last } = await firstInOrder(claimedEntries(ports, survey.heads, wide), order, wide.limit);
    const claim = { ...wide, last };
    const rows = [...new Set(picked.map(({ row }) => row))].sort((a, b) => a.value.at - b.value.at);
    return { claim, chunks: entriesIn(rows, claim) };
  }
  const claim = { ...wide, cutoffAt: await endOfFolder(ports, assessment, wide) };
  return { claim, chunks: claimedEntries(ports, survey.heads, claim) };
}

/** While other markers wait, each run would otherwise read through all their files in search of its own. */
async function endOfFolder(ports: Ports, { record, lane, survey }: Assessment, claim: Claim): Promise<number> {
  const { cutoffAt } = claim;
  const [marker] = survey.markers;
  if (!marker || isPartitioned(lane) || record.definition.inputs.length > 1) return cutoffAt;
  const markers = headsOn(survey.heads, [marker.row.value.track]).flatMap(({ rows }) => rows);
  if (markers.flatMap(({ value }) => value.files).length === 1) return cutoffAt;
  // A chunk that the decision counted on stays in, so that the commit fails if its files have gone since.
  const counted = headsOn(survey.heads, claim.tracks)
    .flatMap(({ rows }) => rows.map(({ value }) => value))
    .filter(({ origin, files }) => files.some((file) => takes(claim, origin.input, file)));
  let latest = Math.max(0, ...counted.map(({ at }) => at));
  for await (const { at } of chunksUnder(ports.store, record, marker)) latest = Math.max(latest, at);
  return Math.min(latest, cutoffAt);
}
