import { leastWaitMs } from '../core/decide.js';
import type { Evidence } from '../core/evidence.js';
import { isMarker } from '../core/filter.js';
import { type Change, type FileRecord, observe, type Rules, type Verdict } from '../core/observe.js';
import { visiblePath } from '../core/run.js';
import { ArrivalCommit, type Holding } from './arrivals.js';
import { type Feed, sourceOf } from './feed.js';
import { raise } from './incidents.js';
import { type Chunk, keys } from './ledger.js';
import type { Wake } from './ports.js';
import { type KeyOf, read, retryConflicts } from './rows.js';
import type { Row } from './store.js';
import { armLane, commitAndWake } from './timers.js';

export interface IngestOptions {
  /**
   * The evidence comes again unless this call returns, as from a queue. Timers can then be armed after the commit,
   * where concurrent ingesters don't contend for them.
   */
  redelivered?: boolean;
  /** Records as the caller has read or presumes them. A path that is not here has none. A conflict has them read. */
  known?: Map<string, Row<FileRecord>>;
}

/** A path that the evidence was about, with its record before and the change made to it. */
export interface Ingested {
  evidence: Evidence;
  was?: FileRecord;
  change?: Change;
}

/** Applies evidence to the ledger, and makes sure that every lane it bears on will be woken. */
export async function ingest(feed: Feed, evidence: Evidence[], options: IngestOptions = {}): Promise<Ingested[]> {
  const done: Ingested[] = [];
  let { known } = options;
  for (const round of oncePerPath(await withoutOverlongPaths(feed, evidence))) {
    for (let start = 0; start < round.length; ) {
      const batch = round.slice(start, start + feed.ports.store.maxWrites);
      const ingested = await retryConflicts(feed.ports, async () => {
        const result = await commitSome(feed, batch, { ...options, known });
        if (!result) known = undefined;
        return result;
      });
      start += ingested.length;
      done.push(...ingested);
    }
    known = undefined;
  }
  report(
    feed,
    'files:arrived',
    done.filter(({ change }) => change?.entry === 'add'),
  );
  report(
    feed,
    'files:overwritten',
    done.filter(({ change }) => change?.overwritten),
  );
  return done;
}

/** What the source holds at these paths now. */
export async function stat(feed: Feed, paths: string[]): Promise<Evidence[]> {
  const { clock } = feed.ports;
  const { clockSkewMs } = feed.input.source;
  const source = await sourceOf(feed);
  const at = clock.now() - clockSkewMs;
  const files = await source.stat(paths);
  const until = clock.now() + clockSkewMs;
  return paths.map((path, index) => ({ path, file: files[index], at, until }));
}

/** Commits as much of the batch, from its start, as one commit holds. */
async function commitSome(
  feed: Feed,
  batch: Evidence[],
  { known, redelivered }: IngestOptions,
): Promise<Ingested[] | undefined> {
  const { ports, trigger } = feed;
  const judged = await judge(feed, batch, await readHoldings(feed, batch, known));
  const now = ports.clock.now();
  const commit = new ArrivalCommit(feed, now);
  const ingested: Ingested[] = [];
  for (const { evidence, holding, verdict } of judged) {
    if (commit.isFull) break;
    const change = verdict as Change | undefined;
    commit.include(evidence, holding, change);
    ingested.push({ evidence, was: holding.row?.value, change });
  }

  const writes = commit.writes();
  const wakes = [...commit.lanes.values()].map((lane): Wake => ({ kind: 'lane', ...lane }));
  if (writes.length > 0 && (await commitAndWake(ports, writes, redelivered ? [] : wakes)) === undefined)
    return undefined;
  if (redelivered) {
    // Even for a duplicate: its first delivery may have died between its commit and here.
    const dueAt = now + leastWaitMs(trigger);
    await Promise.all([...commit.lanes.values()].map((lane) => armLane(ports, lane, dueAt)));
  }
  return ingested;
}

async function readHoldings(feed: Feed, batch: Evidence[], known: IngestOptions['known']): Promise<Holding[]> {
  const { store } = feed.ports;
  const rows = known
    ? batch.map(({ path }) => known.get(path))
    : await read(
        store,
        batch.map(({ path }) => keys.file(store, feed.watch.id, path)),
      );
  const chunkKeys = new Map<string, KeyOf<Chunk>>();
  for (const row of rows) if (row?.value.chunk) chunkKeys.set(row.value.chunk.sk, row.value.chunk);
  const chunks = new Map((await read(store, [...chunkKeys.values()])).map((chunk) => [chunk?.key.sk, chunk]));
  return rows.map((row) => {
    const chunk = row?.value.chunk && chunks.get(row.value.chunk.sk);
    return { row, chunk: chunk?.value.files.some(({ path }) => path === row?.key.sk) ? chunk : undefined };
  });
}

interface Judged {
  evidence: Evidence;
  holding: Holding;
  verdict?: Verdict;
}

/** Runs `observe` on each, and puts the questions that it asks to the source, so that only changes are left. */
async function judge(feed: Feed, batch: Evidence[], holdings: Holding[]): Promise<Judged[]> {
  const source = feed.input.source.writtenInPlace ? await sourceOf(feed) : undefined;
  const rulesFor = rulesOf(feed, source?.inspect !== undefined);
  const decide = (item: Judged, evidence: Evidence): Judged => {
    const { row, chunk } = item.holding;
    const seen = {
      evidence,
      waiting: chunk !== undefined,
      rules: rulesFor(evidence.path),
      now: feed.ports.clock.now(),
    };
    return Object.assign(item, { evidence, verdict: observe(row?.value, seen) });
  };
  const judged = batch.map((evidence, index) => decide({ evidence, holding: holdings[index] as Holding }, evidence));

  const asking = judged.filter(({ verdict }) => verdict === 'ask');
  const answers = await ask(
    feed,
    asking.map(({ evidence }) => evidence),
  );
  for (const [index, item] of asking.entries()) decide(item, answers[index] as Evidence);

  const inspecting = judged.filter(({ verdict }) => verdict === 'inspect');
  if (inspecting.length > 0 && source?.inspect) {
    const findings = await source.inspect(
      inspecting.map(({ evidence: { path, file }, holding: { row } }) => {
        const taken = row?.value.standing === 'taken' ? (row.value.basis ?? row.value).file : undefined;
        const delivered = taken && { size: taken.size, tail: row?.value.tail };
        return { file: file ?? { path, size: 0, modifiedAt: 0, ...row?.value.file }, delivered };
      }),
    );
    for (const [index, item] of inspecting.entries()) decide(item, { ...item.evidence, finishing: findings[index] });
  }
  return judged;
}

/** Puts what the source holds now in place of these events. Whatever the clocks say, that is no older than they are. */
export async function ask(feed: Feed, events: Pick<Evidence, 'path' | 'at'>[]): Promise<Evidence[]> {
  if (events.length === 0) return [];
  const answers = await stat(
    feed,
    events.map(({ path }) => path),
  );
  return answers.map((answer, index) => ({ ...answer, at: Math.max(answer.at, events[index]?.at ?? 0), heard: true }));
}

function rulesOf({ trigger, input }: Feed, inspects: boolean): (path: string) => Rules {
  // `afterRun` takes each file away, so any that is there again is new, even if no one saw it go.
  const onOverwrite = trigger.afterRun ? 'rewrite' : input.onOverwrite;
  const { minSize, settleMs, source, marker } = input;
  const forFiles: Rules = { minSize, settleMs, onOverwrite, writtenInPlace: source.writtenInPlace, inspects };
  const forMarkers: Rules = { ...forFiles, minSize: 0, onOverwrite: 'rewrite' };
  return (path) => (isMarker(marker, path) ? forMarkers : forFiles);
}

/** A commit writes each record once, so later evidence about one path goes in later rounds. */
function oncePerPath(evidence: Evidence[]): Evidence[][] {
  const rounds: Evidence[][] = [];
  const seen = new Map<string, number>();
  for (const item of evidence) {
    const round = seen.get(item.path) ?? 0;
    seen.set(item.path, round + 1);
    rounds[round] ??= [];
    rounds[round].push(item);
  }
  return rounds;
}

async function withoutOverlongPaths({ ports, trigger }: Feed, evidence: Evidence[]): Promise<Evidence[]> {
  const { maxKeyBytes } = ports.store;
  if (maxKeyBytes === undefined) return evidence;
  const fits = ({ path }: Evidence): boolean => Buffer.byteLength(path) <= maxKeyBytes;
  const overlong = evidence.find((item) => !fits(item));
  if (!overlong) return evidence;
  const message = `A file is skipped because its path is over ${maxKeyBytes} bytes; rename it: ${overlong.path}`;
  await raise(ports, { trigger: trigger.name, kind: 'fileUnusable', message });
  return evidence.filter(fits);
}

function report({ ports, trigger, input }: Feed, type: 'files:arrived' | 'files:overwritten', files: Ingested[]): void {
  const [first] = files;
  if (!first) return;
  ports.report({
    type,
    trigger: trigger.name,
    count: files.length,
    example: visiblePath(input.source, first.evidence.path),
  });
}
