import { randomUUID } from 'node:crypto';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { comparePaths } from '../../lib/core/file.js';
import type { Range, Store, Write } from '../../lib/engine/store.js';

/** What the engine relies on in every store. Each test has its own partition, so one table serves them all. */
export function storeSuite(name: string, open: () => Store | Promise<Store>): void {
  describe(`${name} store`, () => {
    let store: Store;
    let pk: string;
    beforeAll(async () => {
      store = await open();
    });
    beforeEach(() => {
      pk = randomUUID();
    });

    const key = (sk: string) => ({ pk, sk });
    const put = (sk: string, value: unknown, expect: Write['expect'] = 'any') => ({ key: key(sk), expect, value });
    const values = async (...sks: string[]) => (await store.get(sks.map(key))).map((row) => row?.value);
    const scan = async (range: Partial<Range>) =>
      (await store.scan(pk, { limit: 100, ...range })).map((row) => row.key.sk);
    const fill = async (sks: string[]) => {
      for (let at = 0; at < sks.length; at += store.maxWrites) {
        await store.commit(sks.slice(at, at + store.maxWrites).map((sk) => put(sk, sk)));
      }
    };

    test('gets rows in the order asked, with gaps and repeats', async () => {
      const version = await store.commit([put('a', 1), put('b', 2)]);
      const [a, b] = [
        { key: key('a'), version, value: 1 },
        { key: key('b'), version, value: 2 },
      ];
      expect(await store.get(['b', 'none', 'a', 'b'].map(key))).toMatchObject([b, undefined, a, b]);
      expect(await store.get([])).toEqual([]);
    });

    test('keeps any JSON as it was', async () => {
      const all = [null, 0, false, '', [], {}, 1.5e-7, 2 ** 53 - 1, '"\\\n\0é😀\ud800', { a: [{ b: null }], '': '1' }];
      await store.commit(all.map((value, index) => put(`${index}`, value)));
      expect(await values(...all.map((_, index) => `${index}`))).toEqual(all);
      expect((await store.scan(pk, { limit: 100 })).map((row) => row.value)).toEqual(all);
    });

    test('takes keys of the greatest length, and keeps partitions apart', async () => {
      const longest = { pk: pk.padEnd(2048, 'p'), sk: 'é'.repeat(512) };
      await store.commit([{ key: longest, expect: 'absent', value: 1 }, put('a', 2)]);
      expect(await store.get([longest])).toMatchObject([{ value: 1 }]);
      expect(await scan({})).toEqual(['a']);
    });

    test('holds each write to its expectation', async () => {
      const first = (await store.commit([put('a', 1, 'absent')]))!;
      expect(await store.commit([put('a', 2, 'absent')])).toBeUndefined();
      const second = (await store.commit([put('a', 3, first)]))!;
      expect(await store.commit([put('a', 4, first)])).toBeUndefined();
      expect(await store.commit([put('a', undefined, first)])).toBeUndefined();
      expect(await store.commit([put('a', undefined, 'absent')])).toBeUndefined();
      expect(await store.commit([put('b', 5, second)])).toBeUndefined();
      expect(await values('a', 'b')).toEqual([3, undefined]);
      expect(await store.commit([put('a', undefined, second), put('b', undefined, 'absent')])).toBeDefined();
      expect(await scan({})).toEqual([]);
    });

    test('applies all of a commit or none', async () => {
      await store.commit([put('a', 1), put('b', 1)]);
      expect(await store.commit([put('a', undefined), put('new', 2), put('b', 2, 'absent')])).toBeUndefined();
      expect(await values('a', 'b', 'new')).toEqual([1, 1, undefined]);
    });

    test('a new row whose key is taken undoes a large commit, wherever it comes', async () => {
      await store.commit([put('row 77', 'first')]);
      const rows = Array.from({ length: 100 }, (_, index) => put(`row ${index}`, 'second', 'absent'));
      expect(await store.commit(rows)).toBeUndefined();
      expect(await scan({})).toEqual(['row 77']);
      expect(await values('row 77')).toEqual(['first']);
    });

    test('never repeats a version, even across a delete', async () => {
      const versions = new Set();
      for (let round = 0; round < 10; round++) {
        versions.add(await store.commit([put('a', 1, 'absent')]));
        await store.commit([put('a', undefined)]);
      }
      expect(versions.size).toBe(10);
    });

    test('lets one of several racing writers win', async () => {
      const version = (await store.commit([put('a', 'start')]))!;
      const racers = ['1', '2', '3', '4', '5'];
      const results = await Promise.all(racers.map((id) => store.commit([put('a', id, version), put(id, id)])));
      const winners = racers.filter((_, index) => results[index] !== undefined);
      expect(winners).toHaveLength(1);
      expect(await scan({})).toEqual([...winners, 'a']);
      expect(await values('a')).toEqual(winners);
    });

    test('scans in the order of UTF-8 bytes', async () => {
      const sorted = ['\u0001', '10', '9', 'B', 'a', 'a\0b', 'a b', 'a"', 'a/b', 'a0', 'é', '\uffff', '😀'];
      await fill(sorted.toReversed());
      expect(await scan({})).toEqual(sorted);
      expect(await scan({ reverse: true })).toEqual(sorted.toReversed());
    });

    test('scans by every mix of prefix, start, direction and limit', async () => {
      const all = ['a', 'b', 'b%', 'b/1', 'b/2', 'b/😀', 'b/\u{10ffff}z', 'b0', 'c'];
      await fill(all);
      for (const prefix of [undefined, '', 'b/', 'b%', 'x']) {
        for (const after of [undefined, 'a', 'b/', 'b/1', 'b/15', 'z']) {
          for (const reverse of [false, true]) {
            const wanted = (reverse ? all.toReversed() : all)
              .filter((sk) => sk.startsWith(prefix ?? ''))
              .filter((sk) => after === undefined || comparePaths(sk, after) * (reverse ? -1 : 1) > 0);
            const range = { prefix, after, reverse, limit: 4 };
            expect(await scan(range), JSON.stringify(range)).toEqual(wanted.slice(0, 4));
          }
        }
      }
    });

    test('takes a commit of the most writes, and reads more than that at once', async () => {
      const sks = Array.from({ length: store.maxWrites + 150 }, (_, index) => `${100_000 + index}`);
      await fill(sks);
      expect(await values(...sks)).toEqual(sks);
      expect(await scan({ limit: sks.length + 1 })).toEqual(sks);
    });

    test('gives a full scan of large rows, not a short page', async () => {
      const [sks, large] = [['a', 'b', 'c', 'd', 'e'], 'x'.repeat(340_000)];
      await store.commit(sks.map((sk) => put(sk, large)));
      expect(await scan({ limit: 5 })).toEqual(sks);
      expect((await values(...sks)).every((value) => value === large)).toBe(true);
    });

    test('reads a row that is yet to expire as any other', async () => {
      const version = await store.commit([{ ...put('a', 1), expiresAt: Date.now() + 86_400_000 }]);
      expect(await store.scan(pk, { limit: 1 })).toMatchObject([{ key: key('a'), version, value: 1 }]);
    });
  });
}
