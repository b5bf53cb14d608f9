import pMap from 'p-map';
import { firesEvenEmpty } from '../core/decide.js';
import { UsageError } from '../core/errors.js';
import type { FileInfo } from '../core/file.js';
import type { Lane } from '../core/lane.js';
import { type Feed, watchedSince } from './feed.js';
import { ingest } from './ingest.js';
import { type ActiveRun, keys, type RunRecord } from './ledger.js';
import { lookAgain } from './look.js';
import { partWrites, readParts } from './parts.js';
import type { Ports, Wake } from './ports.js';
import { batches, overwrite, put, read, retryConflicts } from './rows.js';
import { laneWrite, newRun } from './seal.js';
import type { Version } from './store.js';
import { commitAndWake } from './timers.js';

// What a person can ask of a trigger. Each is a commit and a wake-up, so it works beside a running host.

export async function setPaused(ports: Ports, trigger: string, paused: boolean): Promise<void> {
  await retryConflicts(ports, async () => {
    const [row] = await read(ports.store, [keys.trigger(trigger)]);
    if (!row) throw new UsageError(`There is no trigger named ${trigger}`);
    return commitAndWake(ports, [put(row.key, row, { ...row.value, paused })], [{ kind: 'changed', trigger }]);
  });
}

/**
 * Has the lanes fire with what they hold, whatever they wait for but a free slot. A run may take the files first, or
 * they may be deleted, so without `evenEmpty` it is left to the dispatcher to see if any are left.
 */
export async function fireLanes(ports: Ports, lanes: readonly Lane[], { evenEmpty = false } = {}): Promise<void> {
  // Each lane takes two writes: its state and its timer.
  const groups = batches(lanes, Math.floor(ports.store.maxWrites / 2));
  await pMap(groups, (group) => fireTogether(ports, group, evenEmpty), { concurrency: 4 });
}

async function fireTogether(ports: Ports, lanes: Lane[], evenEmpty: boolean): Promise<void> {
  const attempt = async (): Promise<Version | undefined> => {
    const rows = await read(ports.store, lanes.map(keys.lane));
    const writes = lanes.map((lane, index) => {
      const state = rows[index]?.value ?? {};
      const release = evenEmpty || firesEvenEmpty(state) ? 'manual' : 'manualIfAny';
      return laneWrite(lane, rows[index], { ...state, release }, ports.clock.now());
    });
    const wakes = lanes.map((lane): Wake => ({ kind: 'lane', ...lane }));
    return commitAndWake(ports, writes, wakes);
  };
  if (lanes.length === 1) await retryConflicts(ports, attempt);
  else if ((await attempt()) === undefined) {
    // Among many lanes one may always be changing, so after a conflict each half goes by itself.
    for (const half of batches(lanes, Math.ceil(lanes.length / 2))) await fireTogether(ports, half, evenEmpty);
  }
}

/** Starts a new run with the files of an earlier one, once a slot is free, and answers with its id. */
export async function replayRun(ports: Ports, earlier: RunRecord): Promise<string> {
  const { lane, runId: replayOf, count, example, markers, missing } = earlier;
  const run: ActiveRun = {
    ...newRun(ports, lane, 'replay'),
    phase: 'queued',
    replayOf,
    count,
    example,
    markers,
    missing,
  };
  for await (const part of readParts(ports.store, earlier)) {
    await ports.store.commit(partWrites(run, [part], run.firedAt));
    run.parts++;
  }
  const write = overwrite(keys.activeRun(lane.trigger, run.runId), run);
  await commitAndWake(ports, [write], [{ kind: 'runs', trigger: lane.trigger }]);
  return run.runId;
}

/** Has files from a listing that began at `listedAt` count as arrivals, and answers with how many did. */
export async function backfillFiles(feed: Feed, files: readonly FileInfo[], listedAt: number): Promise<number> {
  const { clockSkewMs } = feed.input.source;
  const when = { at: listedAt - clockSkewMs, until: feed.ports.clock.now() + clockSkewMs };
  const watched = files.filter((file) => watchedSince(feed, file.path, file) !== undefined);
  const ingested = await ingest(
    feed,
    watched.map((file) => ({ path: file.path, file, ...when, backfill: true })),
  );
  await lookAgain(feed, ingested);
  return ingested.filter(({ change }) => change?.entry === 'add' || change?.lookAt).length;
}
