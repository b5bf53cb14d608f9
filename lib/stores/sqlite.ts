import Database from 'libsql';
import { batches } from '../engine/rows.js';
import type { Key, Range, Row, Store, Version, Write } from '../engine/store.js';

const SCHEMA = `
  PRAGMA page_size = 8192;
  PRAGMA journal_mode = WAL;
  -- A commit that a power cut undid could put its files in a second run.
  PRAGMA synchronous = FULL;
  PRAGMA journal_size_limit = 8388608;
  CREATE TABLE IF NOT EXISTS ledger (
    pk TEXT NOT NULL, sk TEXT NOT NULL, version INTEGER NOT NULL, value TEXT NOT NULL, expires_at INTEGER,
    PRIMARY KEY (pk, sk)
  ) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS ledger_expiry ON ledger (expires_at) WHERE expires_at IS NOT NULL;
  CREATE TABLE IF NOT EXISTS last_commit (id INTEGER PRIMARY KEY, version INTEGER NOT NULL);`;

const scanning = (order: 'ASC' | 'DESC'): string => `
  SELECT CAST(json_group_array(sk) AS BLOB), group_concat(version), group_concat(value) FROM (
    SELECT sk, version, value FROM ledger
    WHERE pk = ?1 AND sk >= ?2 AND sk < CAST(?3 AS TEXT) ORDER BY sk ${order} LIMIT ?4)`;

// Each call into the driver costs more than a row does, so many rows cross it at once, as JSON.
const SQL = {
  get: `
    SELECT json_group_array(k.key), group_concat(version), group_concat(ledger.value)
    FROM json_each(?1) AS k CROSS JOIN ledger ON pk = k.value ->> 0 AND sk = k.value ->> 1`,
  scanUp: scanning('ASC'),
  scanDown: scanning('DESC'),
  conflict: `
    SELECT EXISTS (
      SELECT 1 FROM json_each(?1) AS k LEFT JOIN ledger ON pk = k.value ->> 0 AND sk = k.value ->> 1
      WHERE version IS NOT k.value ->> 2)`,
  nextVersion: 'INSERT INTO last_commit VALUES (1, 1) ON CONFLICT DO UPDATE SET version = version + 1',
  version: 'SELECT version FROM last_commit',
  remove: 'DELETE FROM ledger WHERE (pk, sk) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?1))',
  purge: 'DELETE FROM ledger WHERE (pk, sk) IN (SELECT pk, sk FROM ledger WHERE expires_at < ?1 LIMIT 5000)',
  dataVersion: 'PRAGMA data_version',
};

const ROWS_AN_INSERT = 50;

const inserting = (orElse: 'IGNORE' | 'REPLACE', rows: number): string =>
  `INSERT OR ${orElse} INTO ledger (version, pk, sk, value, expires_at) VALUES ${Array(rows).fill('(?1, ?, ?, ?, ?)')}`;

/** No UTF-8 text holds this byte, so a prefix followed by it bounds every key with that prefix. */
const ABOVE_ALL = Buffer.of(0xff);

/** The ledger in one file, which any number of processes on one machine may share. */
export class SqliteStore implements Store {
  readonly shards = 1;
  readonly maxWrites = 5000;
  readonly #db: Database.Database;
  readonly #prepared = new Map<string, Database.Statement>();

  constructor(file: string) {
    this.#db = new Database(file, { timeout: 15_000 });
    this.#db.exec(SCHEMA);
  }

  async get(keys: readonly Key[]): Promise<(Row | undefined)[]> {
    const rows = new Array<Row | undefined>(keys.length).fill(undefined);
    const [indexes, versions, values] = this.#columns<number>(SQL.get, JSON.stringify(keys.map(pair)));
    indexes.forEach((index, at) => {
      rows[index] = { key: keys[index] as Key, version: versions[at] as Version, value: values[at] };
    });
    return rows;
  }

  async scan(pk: string, { prefix = '', after, reverse, limit }: Range): Promise<Row[]> {
    let from = prefix;
    let below: Buffer = Buffer.concat([Buffer.from(prefix), ABOVE_ALL]);
    if (after !== undefined) {
      const bound = Buffer.from(after);
      if (reverse && bound.compare(below) < 0) below = bound;
      if (!reverse && bound.compare(Buffer.from(prefix)) >= 0) from = `${after}\0`;
    }
    const sql = reverse ? SQL.scanDown : SQL.scanUp;
    const [sks, versions, values] = this.#columns<string>(sql, pk, from, below, Math.min(limit, 2 ** 31));
    return sks.map((sk, at) => ({ key: { pk, sk }, version: versions[at] as Version, value: values[at] }));
  }

  async commit(writes: readonly Write[]): Promise<Version | undefined> {
    return this.commitEach([writes])[0];
  }

  /** As `commit` for each in turn, but with one sync of the disk for them all. If it throws, none was applied. */
  commitEach(commits: readonly (readonly Write[])[]): (Version | undefined)[] {
    this.#db.exec('BEGIN IMMEDIATE');
    try {
      const versions = commits.map((writes) => {
        this.#db.exec('SAVEPOINT one');
        const version = this.#apply(writes);
        this.#db.exec(version === undefined ? 'ROLLBACK TO one; RELEASE one' : 'RELEASE one');
        return version;
      });
      if (versions.some((version) => version !== undefined)) this.#db.exec('COMMIT');
      return versions;
    } finally {
      // On a full disk SQLite has already rolled back.
      if (this.#db.inTransaction) this.#db.exec('ROLLBACK');
    }
  }

  /** Drops some of the rows that have expired, few enough not to hold up other work. Answers with how many. */
  purge(now: number): number {
    return this.#run(SQL.purge, [now]);
  }

  /** Changes when another connection commits, and only then. */
  dataVersion(): number {
    return this.#value(SQL.dataVersion) as number;
  }

  close(): void {
    this.#prepared.clear();
    this.#db.close();
  }

  /** On a conflict it leaves its work half done, for the caller to roll back. */
  #apply(writes: readonly Write[]): Version | undefined {
    const [creations, puts, removals]: [Write[], Write[], Write[]] = [[], [], []];
    for (const write of writes) {
      (write.value === undefined ? removals : write.expect === 'absent' ? creations : puts).push(write);
    }
    const expected = [...puts, ...removals]
      .filter(({ expect }) => expect !== 'any')
      .map(({ key, expect }) => [...pair(key), expect === 'absent' ? null : expect]);
    if (expected.length > 0 && this.#value(SQL.conflict, JSON.stringify(expected))) return undefined;
    this.#run(SQL.nextVersion);
    const version = this.#value(SQL.version) as Version;
    // A new row needs no look-up first: if its key is taken, it is left out of the count.
    if (this.#insert('IGNORE', creations, version) < creations.length) return undefined;
    this.#insert('REPLACE', puts, version);
    if (removals.length > 0) this.#run(SQL.remove, [JSON.stringify(removals.map(({ key }) => pair(key)))]);
    return version;
  }

  /** Answers with how many rows went in. */
  #insert(orElse: 'IGNORE' | 'REPLACE', writes: Write[], version: Version): number {
    let inserted = 0;
    for (const batch of batches(writes, ROWS_AN_INSERT)) {
      const parameters: unknown[] = [version];
      for (const { key, value, expiresAt = null } of batch) {
        parameters.push(key.pk, key.sk, JSON.stringify(value), expiresAt);
      }
      inserted += this.#run(inserting(orElse, batch.length), parameters);
    }
    return inserted;
  }

  #columns<Id>(sql: string, ...parameters: unknown[]): [Id[], Version[], unknown[]] {
    const [ids, versions, values] = this.#statement(sql, true).get(parameters) as [Buffer | string, string?, string?];
    return [JSON.parse(String(ids)), JSON.parse(`[${versions ?? ''}]`), JSON.parse(`[${values ?? ''}]`)];
  }

  #value(sql: string, ...parameters: unknown[]): unknown {
    return (this.#statement(sql, true).get(parameters) as unknown[])[0];
  }

  #run(sql: string, parameters: unknown[] = []): number {
    return this.#statement(sql).run(parameters).changes;
  }

  #statement(sql: string, answers = false): Database.Statement {
    let statement = this.#prepared.get(sql);
    if (!statement) {
      statement = answers ? this.#db.prepare(sql).raw() : this.#db.prepare(sql);
      this.#prepared.set(sql, statement);
    }
    return statement;
  }
}

/** The driver mends a lone surrogate in a key that it stores, and SQLite's JSON would not. */
function pair({ pk, sk }: Key): [string, string] {
  return [pk.toWellFormed(), sk.toWellFormed()];
}
