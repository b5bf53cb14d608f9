import type { Claim } from '../core/claim.js';
import { type Decision, firesEvenEmpty, type LaneState } from '../core/decide.js';
import { isPartitioned, type Lane } from '../core/lane.js';
import { type FireReason, visiblePath } from '../core/run.js';
import { compactTime, DAY, SECOND } from '../core/time.js';
import type { Assessment } from './assess.js';
import { keepOnly, readHeads, sizeOf } from './chunks.js';
import { type ActiveRun, keys, type RunPart } from './ledger.js';
import { partWrites, toParts } from './parts.js';
import { pick } from './pick.js';
import type { Ports } from './ports.js';
import { batches, put, randomId, read } from './rows.js';
import type { Row, Write } from './store.js';
import { claimedEntries, type Entry } from './survey.js';
import { nudge } from './timers.js';

// Sealing moves waiting files from chunks into a run's parts. Each commit is conditional on the chunks that it empties
// and on the lane's state, so of two dispatchers only one gets each file, and no lease is needed.

/** With their chunks and parts, these fit the smallest commit that a store may have. */
const MAX_RUNS_A_COMMIT = 28;
const CHUNKS_AND_RUNS_A_COMMIT = 80;
const MAX_BYTES_A_COMMIT = 1_200_000;

/** How long others leave a big run to its builder. Taking over early wastes work, but is safe. */
const BUILD_HOLD_MS = 10 * SECOND;

/** Longer than the time between two yearly deadlines. */
const LANE_MEMORY_MS = 400 * DAY;

/** A run that this process has claimed the first start of, with its parts if they are all at hand. */
export interface Sealed {
  row: Row<ActiveRun>;
  parts?: RunPart[];
}

type Fire = Extract<Decision, { action: 'fire' }>;

/** Acts on a decision to fire. Answers with the runs that are sealed, or nothing if the lane has changed since. */
export async function openRuns(
  ports: Ports,
  assessment: Assessment,
  fire: Fire,
  stopAt: number,
): Promise<Sealed[] | undefined> {
  const { lane, situation, survey, rows } = assessment;
  const { claim, chunks } = await pick(ports, assessment, claimFor(assessment, fire));
  const limit = claim.limit ?? Infinity;
  const room = runsAtOnce(assessment, fire);
  const { entries, complete } = await gather(chunks, room * limit, 2 * room);
  // A smaller batch that is left over gets a decision of its own.
  const fullBatches = [...batches(entries, Math.min(limit, entries.length || 1))].filter(
    ({ length }) => length === limit,
  );
  const groups = fullBatches.length > 0 ? fullBatches : [entries];
  const sealed = complete || fullBatches.length > 0;
  if (entries.length === 0 && survey.markers.length === 0 && !firesEvenEmpty(situation.state)) return undefined;

  const now = ports.clock.now();
  const builds = groups.map((group) => {
    const run = newRun(ports, lane, fire.reason);
    run.oldestAt = (group[0] ?? survey.markers[0])?.row.value.at ?? now;
    if (survey.markers.length > 0) run.markers = toParts(survey.markers).flatMap((part) => part.groups);
    if (fire.missing.length > 0) run.missing = fire.missing.map(({ label }) => label);
    return extend(ports, run, group, sealed);
  });
  const runIds = builds.map(({ run }) => run.runId);
  const state: LaneState = {
    ...afterFiring(situation.state, lane, fire, now),
    ...(sealed
      ? { starting: runIds }
      : { building: { runId: runIds[0] as string, claim, heldUntil: holdEnd(now, stopAt) } }),
  };
  const version = await ports.store.commit([
    laneWrite(lane, rows.state, state, now),
    ...(rows.slots ? [put(keys.slots(lane.trigger), rows.slots.row, true)] : []),
    ...builds.flatMap(({ run, writes }) => [put(keys.activeRun(lane.trigger, run.runId), undefined, run), ...writes]),
    ...emptying([...groups.flat(), ...survey.markers]),
    nudge(ports, { kind: 'runs', trigger: lane.trigger }),
  ]);
  if (version === undefined) return undefined;
  if (!sealed) return continueRun(ports, lane, { key: keys.lane(lane), version, value: state }, stopAt);
  return builds.map(({ run, parts }) => ({
    row: { key: keys.activeRun(lane.trigger, run.runId), version, value: run },
    parts,
  }));
}

/** Adds one commit's worth to the run being built. Answers as `openRuns` does, with no runs if there is more to add. */
export async function continueRun(
  ports: Ports,
  lane: Lane,
  stateRow: Row<LaneState>,
  stopAt: number,
): Promise<Sealed[] | undefined> {
  const { building, ...rest } = stateRow.value;
  if (!building) return undefined;
  const { runId, claim, reached } = building;
  const key = keys.activeRun(lane.trigger, runId);
  const [row] = await read(ports.store, [key]);
  if (row?.value.phase !== 'building') return undefined;
  // Not from the start, where the files that the claim leaves would be read again for each commit.
  const heads = await readHeads(ports.store, lane, claim.tracks, reached);
  const { entries, complete } = await gather(
    claimedEntries(ports, heads, claim),
    (claim.limit ?? Infinity) - row.value.count,
    2,
  );
  const { run, writes } = extend(ports, row.value, entries, complete);
  const now = ports.clock.now();
  const state = complete
    ? { ...rest, starting: [runId] }
    : { ...rest, building: { ...building, heldUntil: holdEnd(now, stopAt), reached: entries.at(-1)?.row.value.at } };
  const version = await ports.store.commit([
    laneWrite(lane, stateRow, state, now),
    put(key, row, run),
    ...writes,
    ...emptying(entries),
    nudge(ports, { kind: 'runs', trigger: lane.trigger }),
  ]);
  if (version === undefined) {
    // If it was only a file that changed, the run is still this builder's, and others would wait out its hold.
    const [latest] = await read(ports.store, [keys.lane(lane)]);
    return latest?.version === stateRow.version ? [] : undefined;
  }
  return complete ? [{ row: { key, version, value: run } }] : [];
}

/** The hold ends with the builder's slice, so that the next wake-up carries on at once. */
function holdEnd(now: number, stopAt: number): number {
  return Math.min(now + BUILD_HOLD_MS, stopAt);
}

export function newRun(ports: Ports, lane: Lane, reason: FireReason): ActiveRun {
  const now = ports.clock.now();
  const runId = `${lane.trigger}-${compactTime(now)}-${randomId(ports)}`;
  const common = { runId, lane, reason, firedAt: now, oldestAt: now, count: 0, parts: 0, attempt: 1, history: [] };
  return { ...common, phase: 'building', at: now, tries: 0 };
}

/** A lane at rest is forgotten in the end, since a trigger may have one for every file. */
export function laneWrite(lane: Lane, row: Row | undefined, state: LaneState, now: number): Write {
  const atRest = !state.building && !state.starting?.length && !state.release;
  return put(keys.lane(lane), row, state, atRest ? now + LANE_MEMORY_MS : undefined);
}

function claimFor({ survey: { claim }, situation: { needs, waiting } }: Assessment, { reason }: Fire): Claim {
  if (reason === 'quiet') return { ...claim, quietSince: waiting.lastChangeAt };
  if (reason !== 'late') return claim;
  // A latecomer doesn't take along the files of an input whose marker has still to come.
  const unmarked = needs.filter(({ kind, input }) => kind === 'marker' && !Object.hasOwn(claim.folders, input));
  const held = needs.filter((need) => unmarked.some(({ input }) => input === need.input)).map(({ track }) => track);
  return { ...claim, tracks: claim.tracks.filter((track) => !held.includes(track)) };
}

/** Several runs share a commit only where what allows the first allows each of the others. */
function runsAtOnce({ situation: { trigger, state, freeSlots } }: Assessment, { reason }: Fire): number {
  const alone =
    trigger.select || trigger.order || trigger.minTimeBetweenTriggersMs > 0 || state.release || reason === 'maxWait';
  return trigger.maxFilesPerRun === undefined || alone ? 1 : Math.min(freeSlots, MAX_RUNS_A_COMMIT);
}

function afterFiring(state: LaneState, lane: Lane, { reason, missing }: Fire, now: number): LaneState {
  const owes = isPartitioned(lane) && (reason === 'deadline' || reason === 'late') && missing.length > 0;
  const owed = owes ? missing.map(({ track }) => track) : undefined;
  return { ...state, release: undefined, tallies: undefined, lastFiredAt: now, owed };
}

/** Up to `wanted` entries, or as many as one commit moves. `complete`: no more are to be had, or no more are wanted. */
async function gather(
  chunks: AsyncIterable<Entry[]>,
  wanted: number,
  runWrites: number,
): Promise<{ entries: Entry[]; complete: boolean }> {
  const entries: Entry[] = [];
  let [writes, bytes] = [runWrites, 0];
  for await (const taken of chunks) {
    if (writes >= CHUNKS_AND_RUNS_A_COMMIT || bytes >= MAX_BYTES_A_COMMIT) return { entries, complete: false };
    entries.push(...taken.slice(0, wanted - entries.length));
    if (entries.length >= wanted) break;
    writes++;
    // What stays behind in a chunk is written again, so it counts too.
    for (const file of taken[0]?.row.value.files ?? []) bytes += sizeOf(file);
  }
  return { entries, complete: true };
}

function extend(
  ports: Ports,
  was: ActiveRun,
  entries: Entry[],
  sealed: boolean,
): { run: ActiveRun; parts: RunPart[]; writes: Write[] } {
  const now = ports.clock.now();
  const parts = toParts(entries);
  const [first] = entries;
  const run: ActiveRun = {
    ...was,
    count: was.count + entries.length,
    parts: was.parts + parts.length,
    example: was.example ?? (first && visiblePath(first.row.value.origin, first.file.path)),
    ...(sealed && { phase: 'starting', tries: 1, at: now + ports.limits.claimMs }),
  };
  return { run, parts, writes: partWrites(was, parts, now) };
}

function emptying(entries: Entry[]): Write[] {
  const taken = new Set(entries.map(({ file }) => file));
  const rows = new Set(entries.map(({ row }) => row));
  return [...rows].map((row) =>
    keepOnly(
      row,
      row.value.files.filter((file) => !taken.has(file)),
    ),
  );
}
