import type { FileVersion } from '../core/evidence.js';
import type { Input } from '../core/trigger.js';
import { type FileGroup, nth, partitions, type RunPart } from '../engine/ledger.js';
import { readParts } from '../engine/parts.js';
import type { Ports } from '../engine/ports.js';
import { read, scan, scanPages } from '../engine/rows.js';
import type { Store } from '../engine/store.js';
import { runKeyAt, runPartitions, type StoredRun } from './runs.js';

// Nothing points from a file to its run, since that would double the writes of every run. The run is found among
// those that fired next, which is nearly always the first one.

const MOST_RUNS = 20_000;
const MOST_PARTS = 2000;
const FEW_PARTS = 4;

export interface Wanted {
  trigger: string;
  input: Input;
  path: string;
  /** When this version began to wait. Without it, the search goes back from now for any version. */
  arrival?: { at: number; version: FileVersion; partition: Record<string, string> };
}

/** `'gave up'` where there is more history than one search reads. */
export async function findRun(ports: Ports, wanted: Wanted): Promise<StoredRun | 'gave up' | undefined> {
  const { store, limits } = ports;
  const { trigger, input, path, arrival } = wanted;
  const holds = (groups: FileGroup[] = []): boolean =>
    groups.some(
      ({ origin, files }) =>
        origin.container === input.source.container &&
        origin.root === input.source.root &&
        files.some((file) => file.path === path && (!arrival || isVersion(file, arrival.version))),
    );
  const range = arrival ? { after: runKeyAt(trigger, arrival.at - limits.skewMs) } : { reverse: true };
  let [runs, parts] = [0, 0];
  for (const pk of runPartitions(trigger)) {
    for await (const rows of scanPages(store, pk, { ...range, limit: 200 })) {
      for (const { value: run } of rows) {
        if (++runs > MOST_RUNS || parts > MOST_PARTS) return 'gave up';
        if (arrival && !couldHold(run, arrival, limits.skewMs)) continue;
        if (holds(run.markers)) return run;
        if (run.count === 1 && run.example !== path && !input.source.mayBeFile) continue;
        for await (const { groups } of partsFrom(store, run, await likelyPart(store, run, arrival?.version))) {
          if (holds(groups)) return run;
          parts++;
        }
      }
    }
  }
  return undefined;
}

/** Files mostly arrive in the order of their own times, so a file is mostly in this part or one of the next few. */
async function likelyPart(store: Store, run: StoredRun, version: FileVersion | undefined): Promise<number> {
  let [low, high] = [0, version ? run.parts : 0];
  while (high - low > FEW_PARTS) {
    const middle = (low + high) >>> 1;
    const [part] = await read(store, [nth(partitions.parts(run.runId), middle)]);
    if ((part?.value.groups[0]?.files[0]?.modifiedAt ?? Infinity) < (version?.modifiedAt ?? 0)) low = middle;
    else high = middle;
  }
  return Math.max(0, low - FEW_PARTS);
}

/** All the run's parts: from this one to the last, and then those before it. */
async function* partsFrom(store: Store, run: StoredRun, first: number): AsyncGenerator<RunPart> {
  yield* readParts(store, run, first);
  let left = first;
  for await (const part of left > 0 ? readParts(store, run) : []) {
    yield part;
    if (--left === 0) return;
  }
}

/** The latest run that repeats this one's files, directly or by way of another replay. */
export async function findReplay({ store }: Ports, run: StoredRun): Promise<StoredRun | undefined> {
  const { trigger } = run.lane;
  const range = { after: runKeyAt(trigger, run.firedAt), limit: MOST_RUNS / 10 };
  const later = await Promise.all(runPartitions(trigger).map((pk) => scan(store, pk, range)));
  const chain = [run];
  for (const each of later
    .flat()
    .map(({ value }) => value)
    .sort((a, b) => a.firedAt - b.firedAt)) {
    if (chain.some(({ runId }) => runId === each.replayOf)) chain.push(each);
  }
  return chain.slice(1).at(-1);
}

function couldHold(run: StoredRun, { at, partition }: NonNullable<Wanted['arrival']>, skewMs: number): boolean {
  const elsewhere = Object.entries(run.lane.partition).some(([name, value]) => (partition[name] ?? value) !== value);
  return !elsewhere && run.replayOf === undefined && run.firedAt >= at - skewMs;
}

function isVersion(file: FileVersion, version: FileVersion): boolean {
  return file.size === version.size && file.etag === version.etag;
}
