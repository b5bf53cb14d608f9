import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { MemoryStore } from '../../lib/stores/memory.js';
import { SqliteStore } from '../../lib/stores/sqlite.js';
import { storeSuite } from './suite.js';

const dir = mkdtempSync(join(tmpdir(), 'landfall-store-'));
afterAll(() => rmSync(dir, { recursive: true }));

storeSuite('memory', () => new MemoryStore());
storeSuite('SQLite', () => new SqliteStore(join(dir, 'suite.db')));

const put = (sk: string, expiresAt?: number) => ({ key: { pk: 'p', sk }, expect: 'any' as const, value: 1, expiresAt });

test('SQLite purges only what has expired', async () => {
  const store = new SqliteStore(':memory:');
  await store.commit([put('expired', 99), put('later', 101), put('never'), put('renewed', 99)]);
  await store.commit([put('renewed')]);
  expect(store.purge(100)).toBe(1);
  expect((await store.scan('p', { limit: 9 })).map((row) => row.key.sk)).toEqual(['later', 'never', 'renewed']);
});

test("SQLite tells another connection's commits from its own, and holds it to the same versions", async () => {
  const [host, other] = [new SqliteStore(join(dir, 'shared.db')), new SqliteStore(join(dir, 'shared.db'))];
  const before = host.dataVersion();
  const version = (await host.commit([put('a')]))!;
  expect(host.dataVersion()).toBe(before);
  expect(await other.commit([{ ...put('a'), expect: version }])).not.toBe(version);
  expect(host.dataVersion()).not.toBe(before);
  expect(await host.commit([{ ...put('a'), expect: version }])).toBeUndefined();
  expect(await host.commit([put('b')])).toBeDefined();
});

test('SQLite finds a row again whose key has half a surrogate pair', async () => {
  const store = new SqliteStore(':memory:');
  const write = put('id-\ud800');
  const version = await store.commit([write]);
  expect(await store.get([write.key])).toMatchObject([{ version }]);
  expect(await store.commit([{ ...write, expect: version!, value: undefined }])).toBeDefined();
  expect(await store.scan('p', { limit: 9 })).toEqual([]);
});

test('SQLite judges each of the commits that share a sync by itself, in turn', async () => {
  const store = new SqliteStore(':memory:');
  const create = (sk: string) => ({ ...put(sk), expect: 'absent' as const });
  const versions = store.commitEach([[create('a')], [create('b'), create('a')], [create('c')]]);
  expect(versions).toEqual([1, undefined, 2]);
  expect((await store.scan('p', { limit: 9 })).map(({ key, version }) => [key.sk, version])).toEqual([
    ['a', 1],
    ['c', 2],
  ]);
});
