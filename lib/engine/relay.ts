import { type Claim, takes } from '../core/claim.js';
import { isPartitioned, type Lane, laneId, type Need } from '../core/lane.js';
import type { Assessment } from './assess.js';
import { keepOnly, NewChunks, readChunks, readHeads } from './chunks.js';
import { keys } from './ledger.js';
import type { Ports } from './ports.js';
import { read, retryConflicts } from './rows.js';
import { laneWrite } from './seal.js';
import type { Entry } from './survey.js';
import { commitAndWake, type Outcome } from './timers.js';
import { chunksUnder } from './under-folder.js';

/**
 * In place of a run, for a marker above the partitions, as Spark's `partitionBy` writes it: each partition with files
 * under it gets a copy. The marker goes last, and no partition gets two, so this can start over after a crash.
 */
export async function relayMarker(
  ports: Ports,
  { record, lane: from, survey, situation, rows }: Assessment,
  stopAt: number,
): Promise<Outcome | 'again' | 'conflict'> {
  const [marker] = survey.markers;
  const writes = [laneWrite(from, rows.state, {}, ports.clock.now())];
  if (marker) {
    // Not the lanes that have timers: a partition has none between its first commit and the arming that follows it.
    const lanes = new Map<string, Lane>();
    for await (const { lane } of chunksUnder(ports.store, record, marker)) {
      if (isPartitioned(lane) && lane.layout === from.layout) lanes.set(laneId(lane), lane);
    }
    for (const lane of lanes.values()) {
      const given = await retryConflicts(ports, () => giveCopy(ports, lane, marker, survey.claim, situation.needs));
      if (given && ports.clock.now() >= stopAt) return { next: ports.clock.now() };
    }
    writes.push(
      keepOnly(
        marker.row,
        marker.row.value.files.filter((file) => file !== marker.file),
      ),
    );
  }
  return (await ports.store.commit(writes)) === undefined ? 'conflict' : 'again';
}

/** Answers false if the lane needs none. */
async function giveCopy(
  ports: Ports,
  lane: Lane,
  marker: Entry,
  claim: Claim,
  needs: Need[],
): Promise<boolean | undefined> {
  const { store, clock } = ports;
  const { track, watch, origin } = marker.row.value;
  // The commit rewrites the state, so it fails if the files that are seen here go in a run first.
  const [state] = await read(store, [keys.lane(lane)]);
  let [at, hasFiles] = [clock.now(), false];
  for await (const { value } of readChunks(
    store,
    await readHeads(
      store,
      lane,
      needs.map((need) => need.track),
    ),
  )) {
    at = Math.max(at, value.at);
    if (value.track !== track) hasFiles ||= value.files.some((file) => takes(claim, origin.input, file));
    else if (JSON.stringify(value.files) === JSON.stringify([marker.file])) return false;
  }
  if (!hasFiles) return false;
  const copy = new NewChunks(ports, { watch, origin, at, relayed: true });
  copy.add({ lane, track }, marker.file);
  const writes = [laneWrite(lane, state, state?.value ?? {}, clock.now()), ...copy.writes()];
  return (await commitAndWake(ports, writes, [{ kind: 'lane', ...lane }])) === undefined ? undefined : true;
}
