import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Key, Range, Row, Store, Version, Write } from '../engine/index.js';
import { pooled } from '../engine/pooled.js';
import { takeTurns } from '../sources/directory/disk.js';
import type { SqliteStore } from '../stores/sqlite.js';

/** The ledger as a host uses it. SQLite never waits, so long work takes turns with timers, events and signals. */
export class HostStore implements Store {
  readonly shards: number;
  readonly maxWrites: number;
  closed = false;
  /** Set when a commit throws, as on a full disk. The work that it belonged to may have left a claim behind. */
  commitFailed = false;
  #seenVersion: number;

  /** The commits of one turn of the event loop share a sync of the disk, which is most of what each costs. */
  readonly #commitTogether = pooled(async (commits: (readonly Write[])[]) => {
    const sqlite = await this.#inTurn();
    try {
      return sqlite.commitEach(commits);
    } catch (error) {
      this.commitFailed = true;
      throw error;
    }
  }, setImmediate);

  constructor(readonly sqlite: SqliteStore) {
    this.shards = sqlite.shards;
    this.maxWrites = sqlite.maxWrites;
    this.#seenVersion = sqlite.dataVersion();
  }

  async get(keys: readonly Key[]): Promise<(Row | undefined)[]> {
    return (await this.#inTurn()).get(keys);
  }

  async scan(pk: string, range: Range): Promise<Row[]> {
    return (await this.#inTurn()).scan(pk, range);
  }

  async commit(writes: readonly Write[]): Promise<Version | undefined> {
    return (await this.#commitTogether([writes]))[0];
  }

  /** Does the task if another process has committed since it was last done. */
  async ifOthersWrote(task: () => Promise<void>): Promise<void> {
    const version = this.sqlite.dataVersion();
    if (version !== this.#seenVersion) await task();
    this.#seenVersion = version;
  }

  async purge(): Promise<void> {
    while (!this.closed && this.sqlite.purge(Date.now()) > 0) await nextTurn();
  }

  close(): void {
    this.closed = true;
    this.sqlite.close();
  }

  async #inTurn(): Promise<SqliteStore> {
    await takeTurns();
    if (this.closed) throw new Error('The host has stopped.');
    return this.sqlite;
  }
}
