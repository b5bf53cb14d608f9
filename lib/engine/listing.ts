import { bisect } from '../core/bisect.js';
import type { Evidence } from '../core/evidence.js';
import { comparePaths, type FileInfo } from '../core/file.js';
import { type FileRecord, isNews } from '../core/observe.js';
import { type Feed, oldBefore, sourceOf, watchedSince } from './feed.js';
import { type Ingested, ingest } from './ingest.js';
import type { Chunk, SourceState } from './ledger.js';
import { RecordCursor } from './record-cursor.js';
import type { PartitionOf } from './rows.js';
import type { ListRange } from './source.js';
import type { Row } from './store.js';

/** One stretch of a listing, compared and ingested. */
export interface Stretch {
  /** Everything up to this path is done. Absent for the stretch after the last file. */
  through?: string;
  files: number;
  volume?: string;
  ingested: Ingested[];
  /** The latest time at which a notification spoke of one of its files. */
  heardAt: number;
  /** Where notifications have put its files to wait since the last listing. */
  fed: Set<PartitionOf<Chunk>>;
}

/**
 * Merges the sorted listing with the sorted file records, a page at a time, and ingests the differences. A record is
 * taken for deleted only once the listing has passed its place, so a listing that fails halfway deletes nothing.
 */
export async function* compareListing(feed: Feed, state: SourceState, range: ListRange): AsyncGenerator<Stretch> {
  const { clock } = feed.ports;
  const records = new RecordCursor(feed, range);
  const source = await sourceOf(feed);
  const beganAt = clock.now();
  let [last, readAt, volume] = [range.after, beganAt, state.volume];

  // Only a whole pass is known to have many records, and nothing hangs on how fresh they are.
  if (range.folder === '') records.readAhead(state.lastListing?.files ?? 0);
  try {
    for await (const page of source.list(range)) {
      readAt = page.readAt ?? beganAt;
      volume = page.volume ?? volume;
      if (page.files.length === 0) continue;
      last = lastInOrder(last, page.files);
      yield { ...(await compare(feed, state, records.through(last), page.files, readAt)), through: last, volume };
    }
  } finally {
    records.stopReadingAhead();
  }
  const suspectVolume = last === range.after && state.volume !== undefined && volume !== state.volume;
  if (suspectVolume) await refuseIfAnyPresent(records);
  yield { ...(await compare(feed, state, records.through(undefined), [], readAt)), volume };
}

async function compare(
  feed: Feed,
  state: SourceState,
  records: AsyncIterable<Row<FileRecord>[]>,
  files: FileInfo[],
  readAt: number,
): Promise<Stretch> {
  const { clockSkewMs } = feed.input.source;
  // A millisecond earlier, so that a look made in the same one counts as newer.
  const when = { at: readAt - clockSkewMs - 1, until: feed.ports.clock.now() + clockSkewMs };
  const listed = new ListedFiles(files);
  const stretch: Stretch = { files: files.length, ingested: [], heardAt: 0, fed: new Set() };
  const { claimMs, skewMs } = feed.ports.limits;
  const fedSince = (state.lastListing?.startedAt ?? 0) - claimMs - skewMs;
  const evidenceOf = (file: FileInfo): Evidence[] => {
    const since = watchedSince(feed, file.path, file);
    return since === undefined ? [] : [{ path: file.path, file, ...when, oldBefore: oldBefore(feed, state, since) }];
  };
  const apply = async (evidence: Evidence[], known: Map<string, Row<FileRecord>>): Promise<void> => {
    if (evidence.length === 0) return;
    const ingested = await ingest(feed, evidence, { known });
    for (const item of ingested) if (item.evidence.file) stretch.ingested.push(item);
  };

  for await (const rows of records) {
    const evidence: Evidence[] = [];
    const known = new Map<string, Row<FileRecord>>();
    for (const row of rows) {
      const path = row.key.sk;
      const file = listed.take(path);
      const { heardAt = 0, takenAt = 0, chunk } = row.value;
      stretch.heardAt = Math.max(stretch.heardAt, heardAt);
      if (chunk && heardAt > 0 && takenAt >= fedSince) stretch.fed.add(chunk.pk);
      if (file ? !isNews(row.value, file) : !row.value.file) continue;
      known.set(path, row);
      evidence.push(...(file ? evidenceOf(file) : [{ path, ...when }]));
    }
    await apply(evidence, known);
  }
  await apply(listed.untaken().flatMap(evidenceOf), new Map());
  return stretch;
}

/** Out of order, files that are there would be taken for deleted. */
function lastInOrder(after: string | undefined, files: FileInfo[]): string | undefined {
  let last = after;
  for (const { path } of files) {
    if (last !== undefined && comparePaths(last, path) >= 0) {
      throw new Error(`The listing is not sorted by path: ${JSON.stringify(path)} came after ${JSON.stringify(last)}`);
    }
    last = path;
  }
  return last;
}

async function refuseIfAnyPresent(records: RecordCursor): Promise<void> {
  for await (const rows of records.through(undefined)) {
    if (rows.some(({ value }) => value.file)) {
      throw new Error('The folder is empty and on another file system than before. Is its share mounted?');
    }
  }
}

/** A sorted page of a listing, in which records find their files. */
class ListedFiles {
  readonly #taken: Uint8Array;
  #next = 0;

  constructor(private readonly files: FileInfo[]) {
    this.#taken = new Uint8Array(files.length);
  }

  take(path: string): FileInfo | undefined {
    const { files } = this;
    // Records from one shard mostly follow the listing step for step.
    const index =
      files[this.#next]?.path === path ? this.#next : bisect(files, (file) => comparePaths(file.path, path) >= 0);
    if (files[index]?.path !== path) return undefined;
    this.#taken[index] = 1;
    this.#next = index + 1;
    return files[index];
  }

  untaken(): FileInfo[] {
    return this.files.filter((_, index) => !this.#taken[index]);
  }
}
