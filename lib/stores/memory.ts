import { bisect } from '../core/bisect.js';
import { comparePaths, sortPaths } from '../core/file.js';
import type { Key, Range, Row, Store, Version, Write } from '../engine/store.js';

interface Cell {
  version: Version;
  json: string;
  expiresAt?: number;
}

/** Rows by sort key. Their order is worked out only when a scan needs it. */
interface Partition {
  cells: Map<string, Cell>;
  sorted: string[];
  unsorted: Set<string>;
}

/** The ledger of a process that keeps nothing: `landfall wait`, `simulate`, and tests. */
export class MemoryStore implements Store {
  readonly shards: number;
  readonly maxWrites: number;
  readonly #partitions = new Map<string, Partition>();
  #version = 0;

  constructor({ shards = 1, maxWrites = 1000 }: { shards?: number; maxWrites?: number } = {}) {
    this.shards = shards;
    this.maxWrites = maxWrites;
  }

  async get(keys: readonly Key[]): Promise<(Row | undefined)[]> {
    return keys.map((key) => {
      const cell = this.#cell(key);
      return cell && toRow(key, cell);
    });
  }

  async scan(pk: string, { prefix = '', after, reverse, limit }: Range): Promise<Row[]> {
    const partition = this.#partitions.get(pk);
    if (!partition) return [];
    const keys = sortedKeys(partition);
    const beyond = (sk: string): boolean => comparePaths(sk, prefix) > 0 && !sk.startsWith(prefix);
    const first = reverse
      ? bisect(keys, (sk) => beyond(sk) || (after !== undefined && comparePaths(sk, after) >= 0)) - 1
      : bisect(keys, (sk) => comparePaths(sk, prefix) >= 0 && (after === undefined || comparePaths(sk, after) > 0));
    const rows: Row[] = [];
    for (let i = first; rows.length < limit; i += reverse ? -1 : 1) {
      const sk = keys[i];
      if (!sk?.startsWith(prefix)) break;
      rows.push(toRow({ pk, sk }, partition.cells.get(sk) as Cell));
    }
    return rows;
  }

  async commit(writes: readonly Write[]): Promise<Version | undefined> {
    if (writes.length > this.maxWrites) throw new RangeError(`A commit holds at most ${this.maxWrites} writes`);
    if (new Set(writes.map(({ key }) => `${key.pk}\n${key.sk}`)).size < writes.length) {
      throw new RangeError('A commit writes each key once');
    }
    const holds = ({ key, expect }: Write): boolean =>
      expect === 'any' || expect === (this.#cell(key)?.version ?? 'absent');
    if (!writes.every(holds)) return undefined;
    const version = ++this.#version;
    for (const { key, value, expiresAt } of writes) {
      if (value === undefined) this.#delete(key);
      else this.#put(key, { version, json: JSON.stringify(value), expiresAt });
    }
    return version;
  }

  /** Drops the rows that have expired. */
  purge(now: number): void {
    for (const [pk, { cells }] of this.#partitions) {
      for (const [sk, { expiresAt = Infinity }] of cells) if (expiresAt <= now) this.#delete({ pk, sk });
    }
  }

  #cell({ pk, sk }: Key): Cell | undefined {
    return this.#partitions.get(pk)?.cells.get(sk);
  }

  #put({ pk, sk }: Key, cell: Cell): void {
    const partition: Partition = this.#partitions.get(pk) ?? { cells: new Map(), sorted: [], unsorted: new Set() };
    this.#partitions.set(pk, partition);
    if (!partition.cells.has(sk)) partition.unsorted.add(sk);
    partition.cells.set(sk, cell);
  }

  #delete({ pk, sk }: Key): void {
    const partition = this.#partitions.get(pk);
    if (!partition?.cells.delete(sk)) return;
    if (partition.cells.size === 0) this.#partitions.delete(pk);
    else if (!partition.unsorted.delete(sk)) partition.sorted.splice(position(partition.sorted, sk), 1);
  }
}

function toRow(key: Key, { version, json }: Cell): Row {
  return { key, version, value: JSON.parse(json) };
}

/** Keys mostly come in order, so each goes in near the end, where that is cheap. */
function sortedKeys({ sorted, unsorted }: Partition): string[] {
  for (const sk of sortPaths([...unsorted])) sorted.splice(position(sorted, sk), 0, sk);
  unsorted.clear();
  return sorted;
}

function position(sorted: string[], sk: string): number {
  return bisect(sorted, (other) => comparePaths(other, sk) >= 0);
}
