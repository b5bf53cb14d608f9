import { UsageError } from '../core/errors.js';
import type { Incident } from '../engine/activity.js';
import { readIncidents, resolve } from '../engine/incidents.js';
import { partitions } from '../engine/ledger.js';
import type { Ports } from '../engine/ports.js';
import { scanAll, scanPages } from '../engine/rows.js';
import { replayRun } from '../engine/steer.js';
import { readRun, type StoredRun } from './runs.js';
import { readLiveTrigger } from './site.js';

export interface Replay {
  runId: string;
  replayOf: string;
  fileCount: number;
}

/** Starts a new run with the files of one that has ended, as soon as `maxConcurrentRuns` allows. */
export async function replay(ports: Ports, runId: string): Promise<Replay> {
  const run = await readRun(ports.store, runId);
  if (!('outcome' in run)) throw new UsageError(`Run ${runId} is still ${run.phase}. Replay it once it has ended.`);
  await readLiveTrigger(ports, run.lane.trigger);
  return (await replaySome(ports, run.lane.trigger, () => [run]))[0] as Replay;
}

/** Replays each parked run that has not been replayed, oldest first. */
export async function replayParked(ports: Ports, name?: string): Promise<Replay[]> {
  const { definition } = await readLiveTrigger(ports, name);
  return replaySome(ports, definition.name, (parked) => parked);
}

async function replaySome(
  ports: Ports,
  trigger: string,
  choose: (parked: StoredRun[]) => StoredRun[],
): Promise<Replay[]> {
  const readIncident = async (): Promise<Incident | undefined> =>
    (await readIncidents(ports.store, trigger, ports.clock.now())).find(({ kind }) => kind === 'runParked');
  const incident = await readIncident();
  const parked = incident ? await unreplayed(ports, incident) : [];
  const chosen = choose(parked);
  const replays: Replay[] = [];
  for (const run of chosen)
    replays.push({ runId: await replayRun(ports, run), replayOf: run.runId, fileCount: run.count });

  const done = new Set(chosen.map(({ runId }) => runId));
  const noneLeft = parked.every(({ runId, replayOf = '' }) => done.has(runId) || done.has(replayOf));
  // A higher count means that another run has been parked meanwhile, perhaps one of these.
  if (incident && noneLeft && (await readIncident())?.count === incident.count) {
    await resolve(ports, { trigger, kind: 'runParked' });
  }
  return replays;
}

/** The incident counts its runs, so the search goes no further back than the first of them. */
async function unreplayed({ store, limits }: Ports, { trigger, since, count }: Incident): Promise<StoredRun[]> {
  const replays: StoredRun[] = (await scanAll(store, partitions.activeRuns(trigger))).map(({ value }) => value);
  const parked: StoredRun[] = [];
  for await (const rows of scanPages(store, partitions.endedRuns(trigger), { reverse: true })) {
    for (const { value: run } of rows) {
      if (run.replayOf !== undefined) replays.push(run);
      // The first of them is dated a moment before the incident that it opens.
      if (run.outcome === 'parked' && run.endedAt >= since - limits.claimMs) parked.push(run);
    }
    if (parked.length >= count) break;
  }
  const lastReplayOf = new Map<string | undefined, number>();
  for (const { replayOf, firedAt } of replays.filter((run) => run.replayOf !== undefined)) {
    lastReplayOf.set(replayOf, Math.max(firedAt, lastReplayOf.get(replayOf) ?? 0));
  }
  // A replay that was itself parked is dealt with by a later replay of the same original too.
  const isDealtWith = ({ runId, replayOf, firedAt }: StoredRun): boolean =>
    lastReplayOf.has(runId) || (lastReplayOf.get(replayOf) ?? 0) > firedAt;
  return parked.filter((run) => !isDealtWith(run)).sort((a, b) => a.firedAt - b.firedAt);
}
