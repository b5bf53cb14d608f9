import type { FileInfo } from '../core/file.js';
import type { Lane, Place } from '../core/lane.js';
import { jsonBytes } from '../core/payload.js';
import { DAY, sortableTime } from '../core/time.js';
import type { Trigger } from '../core/trigger.js';
import { type Chunk, partitions } from './ledger.js';
import type { Ports } from './ports.js';
import { type KeyOf, overwrite, type PartitionOf, put, randomId, remove, scan, scanAll } from './rows.js';
import type { Row, Store, Write } from './store.js';

/** Enough to decide on without reading more than a few chunks, however many wait. */
const HEAD_CHUNKS = 4;
const MAX_PAGE_CHUNKS = 32;

const MAX_CHUNK_FILES = 99;
const MAX_CHUNK_BYTES = 100_000;

/** The first chunks of one track on one shard. */
export interface Head {
  pk: PartitionOf<Chunk>;
  prefix: string;
  rows: Row<Chunk>[];
}

/** A lane's timer stays for as long as anything waits in it, so the timers are the index of lanes. */
export async function lanesOf(store: Store, trigger: string): Promise<Lane[]> {
  const timers = await scanAll(store, partitions.timersOf(store, trigger), `${trigger}/lane/`);
  return timers.flatMap(({ value: { wake } }) => (wake.kind === 'lane' ? [toLane(wake)] : []));
}

/** Whether files may wait under another layout than this lane's. Timers sort by layout, so their ends tell. */
export async function hasOtherLayouts(store: Store, { trigger, layout }: Lane): Promise<boolean> {
  const prefix = `${trigger}/lane/`;
  const ends = await Promise.all(
    [false, true].map((reverse) => scan(store, partitions.timersOf(store, trigger), { prefix, reverse, limit: 1 })),
  );
  return ends.flat().some(({ key }) => !key.sk.startsWith(`${prefix}${layout}/`));
}

export function toLane({ trigger, layout, partition, stray, relay }: Lane): Lane {
  return { trigger, layout, partition, ...(stray && { stray }), ...(relay !== undefined && { relay }) };
}

/** Without `tracks`, those of every track, in no order of time. With them, `since` skips the chunks before it. */
export function readHeads(store: Store, lane: Lane, tracks?: readonly string[], since?: number): Promise<Head[]> {
  const prefixes = tracks?.map((track) => `${track}/`) ?? [''];
  return Promise.all(
    partitions.chunks(store, lane).flatMap((pk) =>
      prefixes.map(async (prefix) => {
        const after = since ? prefix + sortableTime(since) : undefined;
        return { pk, prefix, rows: await scan(store, pk, { prefix, after, limit: HEAD_CHUNKS }) };
      }),
    ),
  );
}

export function headsOn(heads: readonly Head[], tracks: readonly string[]): Head[] {
  return heads.filter(({ prefix }) => tracks.includes(prefix.slice(0, -1)));
}

export function hasRows(heads: readonly Head[]): boolean {
  return heads.some(({ rows }) => rows.length > 0);
}

export async function hasChunks(store: Store, lane: Lane): Promise<boolean> {
  return hasRows(await readHeads(store, lane));
}

export async function newestChunk(store: Store, { pk, prefix, rows }: Head): Promise<Row<Chunk> | undefined> {
  return rows.length < HEAD_CHUNKS ? rows.at(-1) : (await scan(store, pk, { prefix, reverse: true, limit: 1 }))[0];
}

/** All the chunks that the heads lead to, oldest first. It reads no further ahead than its caller has come. */
export async function* readChunks(store: Store, heads: readonly Head[]): AsyncGenerator<Row<Chunk>> {
  const streams = heads
    .filter(({ rows }) => rows.length > 0)
    .map((head) => ({ ...head, limit: HEAD_CHUNKS, index: 0 }));
  const timeOf = ({ rows, index }: (typeof streams)[number]): number => rows[index]?.value.at ?? Infinity;
  while (streams.length > 0) {
    const stream = streams.reduce((first, other) => (timeOf(other) < timeOf(first) ? other : first));
    const row = stream.rows[stream.index++];
    if (!row) return;
    yield row;
    if (stream.index === stream.limit) {
      const { pk, prefix } = stream;
      const limit = Math.min(stream.limit * 4, MAX_PAGE_CHUNKS);
      Object.assign(stream, { limit, index: 0, rows: await scan(store, pk, { prefix, after: row.key.sk, limit }) });
    }
  }
}

/** Leaves only these files in the chunk. An empty chunk is never kept. */
export function keepOnly(row: Row<Chunk>, files: FileInfo[]): Write {
  return files.length === 0 ? remove(row) : put(row.key, row, { ...row.value, files });
}

/** Restarts the lane's quiet period. It is written with none too, since a deploy may just have set one. */
export function editMark({ waitAfterLastChangeMs }: Trigger, lane: Lane, at: number): Write {
  return overwrite({ pk: partitions.edits(lane), sk: sortableTime(at) }, at, at + waitAfterLastChangeMs + DAY);
}

/** When a waiting file last changed or went. */
export async function lastEdit(store: Store, lane: Lane): Promise<Row<number> | undefined> {
  return (await scan(store, partitions.edits(lane), { reverse: true, limit: 1 }))[0];
}

/** Packs the arrivals of one commit into new chunks. */
export class NewChunks {
  readonly #all: { key: KeyOf<Chunk>; chunk: Chunk; bytes: number }[] = [];
  readonly #open = new Map<string, { key: KeyOf<Chunk>; chunk: Chunk; bytes: number }>();

  constructor(
    private readonly ports: Ports,
    private readonly common: Pick<Chunk, 'watch' | 'origin' | 'at' | 'relayed'>,
  ) {}

  get count(): number {
    return this.#all.length;
  }

  /** Answers with the key of the chunk that the file went in. */
  add({ lane, track }: Place, file: FileInfo): KeyOf<Chunk> {
    const id = `${track}/${JSON.stringify(lane.partition)}`;
    let open = this.#open.get(id);
    if (!open || open.chunk.files.length === MAX_CHUNK_FILES || open.bytes > MAX_CHUNK_BYTES) {
      const shards = partitions.chunks(this.ports.store, lane);
      const pk = shards[Math.floor(this.ports.random() * shards.length)] as string;
      // The count keeps the chunks of one commit in the order in which they were filled.
      const sk = `${track}/${sortableTime(this.common.at)}/${String(this.count).padStart(4, '0')}${randomId(this.ports)}`;
      open = { key: { pk, sk }, chunk: { ...this.common, lane, track, files: [] }, bytes: 0 };
      this.#all.push(open);
      this.#open.set(id, open);
    }
    open.chunk.files.push(file);
    open.bytes += sizeOf(file);
    return open.key;
  }

  writes(): Write[] {
    return this.#all.map(({ key, chunk }) => put(key, undefined, chunk));
  }
}

/** At least the bytes that a file takes as JSON, cheaply. */
export function sizeOf(file: FileInfo): number {
  return (
    250 +
    (/^[ !#-[\]-~]*$/.test(file.path) ? file.path.length : jsonBytes(file.path)) +
    (file.event ? jsonBytes(file.event) : 0)
  );
}
