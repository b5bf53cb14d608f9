import { bisect } from '../core/bisect.js';
import { comparePaths } from '../core/file.js';
import type { FileRecord } from '../core/observe.js';
import type { Feed } from './feed.js';
import { partitions } from './ledger.js';
import type { Clock } from './ports.js';
import { scanPages } from './rows.js';
import type { ListRange } from './source.js';
import type { Row } from './store.js';

type Records = Row<FileRecord>[];

const RECORDS_A_PAGE = 1000;

/** About 25 MB. */
const MOST_RECORDS_AHEAD = 100_000;

/** A source that answers this soon has no wait to fill, and one that doesn't has had time to log in and ask. */
const PROMPT_PAGE_MS = 50;

interface Shard {
  pages: AsyncIterator<Records>;
  /** Pages that have been asked for ahead of need. */
  ahead: Promise<IteratorResult<Records>>[];
  rows: Records;
  ended: boolean;
}

/** Reads a watch's file records from all its shards, as far as the listing has come. */
export class RecordCursor {
  readonly #shards: Shard[];
  readonly #clock: Clock;
  #readsAhead = false;

  constructor({ ports: { store, clock }, watch }: Feed, { folder, after }: ListRange) {
    this.#clock = clock;
    this.#shards = partitions.files(store, watch.id).map((pk) => ({
      pages: scanPages(store, pk, { prefix: folder || undefined, after, limit: RECORDS_A_PAGE }),
      ahead: [],
      rows: [],
      ended: false,
    }));
  }

  /** Uses the wait for a listing's first page, which is long where a folder comes whole. It ends with `through`. */
  readAhead(records: number): void {
    const pagesEach = Math.floor(Math.min(records, MOST_RECORDS_AHEAD) / RECORDS_A_PAGE / this.#shards.length);
    if (pagesEach === 0) return;
    this.#readsAhead = true;
    const read = async ({ pages, ahead }: Shard): Promise<void> => {
      await this.#clock.sleep(PROMPT_PAGE_MS);
      while (this.#readsAhead && ahead.length < pagesEach) await ahead[ahead.push(pages.next()) - 1];
    };
    // A failure counts when `through` comes to that page.
    for (const shard of this.#shards) read(shard).catch(() => {});
  }

  stopReadingAhead(): void {
    this.#readsAhead = false;
  }

  /** The records up to and including `last`, or all that are left, in no order. */
  async *through(last: string | undefined): AsyncGenerator<Records> {
    this.stopReadingAhead();
    const beyond = ({ key }: Row): boolean => last !== undefined && comparePaths(key.sk, last) > 0;
    do {
      const taken = await Promise.all(
        this.#shards.map(async (shard) => {
          if (shard.rows.length === 0 && !shard.ended) {
            const { value = [] } = await (shard.ahead.shift() ?? shard.pages.next());
            Object.assign(shard, { rows: [...value], ended: value.length < RECORDS_A_PAGE });
          }
          return shard.rows.splice(0, bisect(shard.rows, beyond));
        }),
      );
      yield ([] as Records).concat(...taken);
    } while (this.#shards.some(({ rows, ended }) => rows.length === 0 && !ended));
  }
}
