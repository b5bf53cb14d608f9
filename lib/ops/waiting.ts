import type { Decision } from '../core/decide.js';
import { type Lane, layoutOf, partitionLabel } from '../core/lane.js';
import { clamp } from '../core/time.js';
import { assess } from '../engine/assess.js';
import { type Head, readChunks, readHeads } from '../engine/chunks.js';
import { type ActiveRun, partitions, type TriggerRecord } from '../engine/ledger.js';
import type { Ports } from '../engine/ports.js';
import type { Range, Row, Store } from '../engine/store.js';
import type { Target } from '../engine/target.js';
import { decisionInWords } from './decision-words.js';
import { isLive } from './site.js';
import { atLeast, iso } from './words.js';

/** What waits in one lane, and what for. */
export interface Batch {
  partition: Record<string, string>;
  partitionLabel: string;
  count: number;
  /** Counting stopped at `count`. */
  capped: boolean;
  since?: string;
  /** `nothing`: it is about to fire. */
  waitsFor: Extract<Decision, { action: 'wait' }>['for'] | 'nothing' | 'trigger' | 'refiling';
  until?: string;
  missing?: string[];
  /** Such as `3 files waiting; fires at 10:15:30, once quiet for 30s`. */
  summary: string;
}

export interface Look {
  /** Some of the trigger's active runs, to name the one that holds the lane up. */
  active: readonly ActiveRun[];
  mostFiles: number;
}

/** Files that arrive one by one have a chunk each, so chunks are limited as well as files. */
const MOST_CHUNKS = 2000;

/** Nothing for a lane that is idle. */
export async function readBatch(
  ports: Ports,
  record: TriggerRecord,
  lane: Lane,
  { active, mostFiles }: Look,
): Promise<Batch | undefined> {
  const { store } = ports;
  const { partition } = lane;
  const { inputs, name } = record.definition;
  const noun = inputs.every(({ source }) => source.kind === 'event') ? 'event' : 'file';
  const batchOf = (tally: Tally, words: string, facts: Pick<Batch, 'waitsFor' | 'until' | 'missing'>): Batch => ({
    partition,
    partitionLabel: partitionLabel(lane),
    ...tally,
    ...facts,
    summary: `${atLeast(tally.count, tally.capped, noun)} waiting; ${words}`,
  });

  if (!isLive(record) || lane.layout !== layoutOf(record.definition)) {
    const tally = await countWaiting(store, await readHeads(store, lane), mostFiles);
    if (tally.count === 0) return undefined;
    return isLive(record)
      ? batchOf(tally, 'being sorted anew, since the conditions have changed', { waitsFor: 'refiling' })
      : batchOf(tally, `kept until ${name} is added again, or you run "landfall discard ${name}"`, {
          waitsFor: 'trigger',
        });
  }

  const knownEmpty = active.length === 0 ? partitions.activeRuns(name) : undefined;
  const assessment = await assess(onlooker(ports, mostFiles, knownEmpty), record, lane, { exact: true });
  const { decision, situation, survey } = assessment;
  if (decision.action === 'idle') return undefined;
  const markerTracks = situation.needs.filter(({ kind }) => kind === 'marker').map(({ track }) => `${track}/`);
  const heads = survey.heads.filter(({ prefix }) => !markerTracks.includes(prefix));
  return batchOf(await countWaiting(store, heads, mostFiles), decisionInWords(assessment, decision, active), {
    waitsFor: decision.action === 'wait' ? decision.for : 'nothing',
    until: 'until' in decision && decision.until !== undefined ? iso(decision.until) : undefined,
    missing: 'missing' in decision ? decision.missing.map(({ label }) => label) : undefined,
  });
}

type Tally = Pick<Batch, 'count' | 'capped' | 'since'>;

async function countWaiting(store: Store, heads: Head[], mostFiles: number): Promise<Tally> {
  const tally: Tally = { count: 0, capped: false };
  let chunks = 0;
  for await (const { value } of readChunks(store, heads)) {
    tally.since ??= iso(value.at);
    tally.count += value.files.length;
    if (tally.count > mostFiles || ++chunks > MOST_CHUNKS) {
      return { ...tally, count: Math.min(tally.count, mostFiles), capped: true };
    }
  }
  return tally;
}

/**
 * Ports on which `assess` needs none of the user's code or credentials, and reads only so much. `select` passes all,
 * and validation has already dropped `maxConcurrentRuns` for a target that can't report on its jobs.
 */
function onlooker(ports: Ports, mostFiles: number, knownEmpty?: string): Ports {
  const { store } = ports;
  // As far as `countWaiting` goes, so that what is lacking is right wherever the count is whole.
  let chunksLeft = clamp(mostFiles, MOST_CHUNKS / 4, MOST_CHUNKS);
  const scan = async (pk: string, range: Range): Promise<Row[]> => {
    if (pk === knownEmpty) return [];
    if (range.after === undefined) return store.scan(pk, range);
    const rows = chunksLeft > 0 ? await store.scan(pk, range) : [];
    chunksLeft -= rows.length;
    return rows;
  };
  const refuse = (): never => {
    throw new Error('A look changes nothing');
  };
  const target: Target = { maxPayloadBytes: 0, start: refuse, status: refuse };
  return {
    ...ports,
    store: { shards: store.shards, maxWrites: 0, get: (keys) => store.get(keys), scan, commit: refuse },
    select: async (_, items) => items,
    target: async () => target,
  };
}
