import { describe, expect, test, vi } from 'vitest';
import type { LaneState } from '../../lib/core/decide.js';
import { backfill, planBackfill } from '../../lib/ops/backfill.js';
import { discard } from '../../lib/ops/discard.js';
import { fire } from '../../lib/ops/fire.js';
import { replay, replayParked } from '../../lib/ops/replay.js';
import { listRuns, readFilePage, readRun } from '../../lib/ops/runs.js';
import { readStatus } from '../../lib/ops/status.js';
import { testConfig } from '../../lib/testing/index.js';
import { ORDERS, operate } from './site.js';

describe('fire', () => {
  test('takes what waits, and starts an empty run only when asked to', async () => {
    const { bed, ports, land } = await operate({ marker: 'READY' });
    expect((await fire(ports, {})).partitions).toEqual([]);
    await land('a');
    await fire(ports, {});
    await bed.advance('1s');
    await fire(ports, { empty: true });
    await bed.advance('1s');
    expect(bed.runs).toMatchObject([{ reason: 'manual', paths: ['a'], missing: ['READY'] }, { paths: [] }]);
  });

  test('fires several partitions only when asked to', async () => {
    const { bed, ports, land } = await operate({ partitionBy: '{day}/', minFiles: 5 });
    await land('1/a', '2/a', '3/a');
    await expect(fire(ports, {})).rejects.toThrow('Files wait in 3 partitions');
    await expect(fire(ports, { partition: { date: '2' } })).rejects.toThrow('--partition day=');
    await fire(ports, { partition: { day: '2' } });
    await bed.advance('1s');
    expect(bed.runs).toMatchObject([{ paths: ['2/a'] }]);
    await fire(ports, { all: true });
    await bed.advance('1m');
    expect(bed.runs).toHaveLength(3);
  });

  test('starts no empty run where a run takes the files just as it asks', async () => {
    const { bed, ports, land } = await operate({ partitionBy: '{day}/', waitAfterLastChange: '1m' });
    await land('1/a');
    await bed.advance('30s');
    await land('2/a', '3/a');
    const commit = ports.store.commit.bind(ports.store);
    vi.spyOn(ports.store, 'commit').mockImplementationOnce(async (writes) => {
      await bed.advance('40s');
      return commit(writes);
    });
    await fire(ports, { all: true });
    await bed.advance('1s');
    expect(bed.runs.map(({ paths }) => paths).sort()).toEqual([['1/a'], ['2/a'], ['3/a']]);
  });

  describe.each([{}, { maxFilesPerRun: 10_000 }, { marker: 'READY' }])(
    'while a big run is built, with %j',
    (options) => {
      async function building() {
        const operator = await operate({ waitAfterLastChange: '1m', ...options });
        const { bed, ports } = operator;
        for (let n = 0; n < 10_000; n++) bed.put(`${n}`);
        if (options.marker) bed.put(options.marker);
        const commit = ports.store.commit.bind(ports.store);
        const held = vi.spyOn(ports.store, 'commit').mockImplementation(async (writes) => {
          const version = await commit(writes);
          if (!writes.some(({ value }) => (value as LaneState | undefined)?.building)) return version;
          held.mockRestore();
          await ports.clock.sleep(5000);
          return version;
        });
        await bed.advance('61s');
        expect(bed.runs).toEqual([]);
        return operator;
      }

      test('starts no empty run, and hurries no file that comes afterwards', async () => {
        const { bed, ports, land } = await building();
        await fire(ports, {});
        await bed.advance('30s');
        await land('afterwards');
        expect(bed.runs).toMatchObject([{ fileCount: 10_000 }]);
      });

      test('takes a file that came too late for it', async () => {
        const { bed, ports, land } = await building();
        await land('late');
        await fire(ports, {});
        await bed.advance('30s');
        expect(bed.runs).toMatchObject([{ fileCount: 10_000 }, { reason: 'manual', paths: ['late'] }]);
      });

      if (!options.marker) {
        test('takes a file that it leaves because it has changed', async () => {
          const { bed, ports, land } = await building();
          await land('950');
          await fire(ports, {});
          await bed.advance('30s');
          expect(bed.runs).toMatchObject([{ fileCount: 9999 }, { reason: 'manual', paths: ['950'] }]);
        });
      }
    },
  );

  test.each([
    ['nothing more is asked', 1],
    ['an empty run was asked for', 2],
    ['a deadline passes', 2],
  ])('where the files go while it waits for a slot and %s, %i runs start', async (what, runs) => {
    const deadline = { by: '0 1 * * *', onMissing: 'fire' } as const;
    const { bed, ports, land } = await operate({
      minFiles: 2,
      ...(what === 'a deadline passes' && { expect: deadline }),
    });
    bed.setJob({ takes: '26h' });
    await land('a', 'b');
    await land('c');
    if (what === 'an empty run was asked for') await fire(ports, { empty: true });
    await fire(ports, {});
    await bed.advance('1530m');
    bed.delete('c');
    await bed.advance('1h');
    expect(bed.runs).toHaveLength(runs);
  });
});

describe('replay', () => {
  test('gives the same files a new id, once their run has ended', async () => {
    const { bed, ports, land } = await operate();
    bed.setJob({ takes: '1m' });
    await land('a', 'b');
    const { runId } = bed.runs[0]!;
    await expect(replay(ports, runId)).rejects.toThrow('is still running');
    await bed.advance('2m');
    const again = await replay(ports, runId);
    await bed.advance('1s');
    expect(again.runId).not.toBe(runId);
    expect(bed.runs[1]).toMatchObject({ runId: again.runId, replayOf: runId, paths: ['a', 'b'] });
  });

  test.each([1, 2])('keeps to a maxConcurrentRuns of %i, and goes ahead of newer files', async (maxConcurrentRuns) => {
    const { bed, ports, land, status } = await operate({ maxConcurrentRuns });
    bed.setJob({ outcome: 'refused' });
    for (const path of 'abc') await land(path);
    bed.setJob({ takes: '1m' });
    await land('busy');
    for (const { runId } of (await listRuns(ports, { outcome: 'parked', limit: 3 })).reverse()) {
      await replay(ports, runId);
      await bed.advance('10ms');
    }
    await land('new');
    expect((await status()).waiting[0]!.summary).toContain('fires after the replays that are queued');
    for (let step = 0; step < 40; step++) {
      expect(bed.runs.filter(({ state }) => state === 'active').length).toBeLessThanOrEqual(maxConcurrentRuns);
      await bed.advance('10s');
    }
    expect(bed.runs.flatMap(({ paths }) => paths)).toEqual(['busy', 'a', 'b', 'c', 'new']);
  });

  test('stays queued through a restart and a removal, until it is discarded', async () => {
    const { bed, ports, land } = await operate();
    await land('a');
    bed.setJob({ takes: '1m' });
    await land('b');
    await replay(ports, bed.runs[0]!.runId);
    bed.stop();
    await bed.restart();
    await bed.redeploy({ triggers: { other: { source: 's3://landing/other/' } } });
    await bed.advance('5m');
    expect(bed.runs).toHaveLength(2);
    expect(await bed.incidents()).toMatchObject([{ kind: 'triggerRemoved' }]);
    expect(await discard(ports, 'test')).toEqual({ files: 0, runs: 1 });
  });

  test('ends the incident with the last parked run, and not before', async () => {
    const { bed, ports, land, why } = await operate({ notify: { url: 'https://chat.example.com/' } });
    bed.setJob({ outcome: 'refused' });
    for (const path of 'abc') await land(path);
    const { runId } = (await why('b')).run!;
    await replay(ports, runId);
    await bed.advance('1s');
    bed.setJob({});
    await replay(ports, runId);
    await bed.advance('1s');
    expect(await bed.incidents()).toMatchObject([{ kind: 'runParked' }]);
    expect((await why('b')).summary).toContain(bed.runs[0]!.runId);

    expect(await replayParked(ports)).toHaveLength(2);
    await bed.advance('1s');
    expect(bed.runs.flatMap(({ paths }) => paths).sort()).toEqual(['a', 'b', 'c']);
    expect(await bed.incidents()).toEqual([]);
    expect(bed.notices.map(({ incident }) => incident.resolvedAt !== undefined)).toEqual([false, true]);
    expect(await replayParked(ports)).toEqual([]);
  });
});

describe('backfill', () => {
  test('takes old files by prefix once, and delivered ones only when asked to', async () => {
    const existing = ['2025/a.csv', '2026/b.csv', '2026/c.txt', '2026/d.csv'];
    const { bed, ports, land } = await operate({ match: '**/*.csv' }, { existing });
    await land('2026/new.csv');
    expect(await planBackfill(ports, { prefix: `${ORDERS}2026` })).toMatchObject({ files: 2, arrived: 1, filtered: 1 });
    await bed.advance('1s');
    expect(bed.runs).toHaveLength(1);

    expect(await backfill(ports, { prefix: '2026/' })).toMatchObject({ added: 2 });
    await bed.advance('1s');
    expect(bed.runs[1]!.paths).toEqual(['2026/b.csv', '2026/d.csv']);
    expect(await backfill(ports, { prefix: '2026/' })).toMatchObject({ added: 0 });
    expect(await backfill(ports, { after: bed.now.getTime() - 10_000, redeliver: true })).toMatchObject({ added: 1 });
  });

  test('takes an ignored overwrite once', async () => {
    const { bed, ports, land } = await operate();
    await land('a');
    await land('a');
    expect(await backfill(ports, {})).toMatchObject({ added: 1 });
    await bed.advance('1s');
    expect(await backfill(ports, {})).toMatchObject({ added: 0 });
  });

  test('lets no marker overtake its folder', async () => {
    const existing = ['1/_SUCCESS', '1/a', '1/b', '1/c', '2/_SUCCESS', '2/a'];
    const { bed, ports } = await operate({ marker: '_SUCCESS', partitionBy: '{day}/' }, { existing });
    bed.bucket().pageSize = 2;
    // The host acts on each commit before the backfill makes its next.
    const send: typeof ports.timers.send = (...call) => ports.timers.send(...call).then(() => bed.advance());
    await backfill({ ...ports, timers: { send } }, {});
    await bed.advance('1m');
    expect(bed.runs.map(({ paths }) => paths)).toEqual([['1/a', '1/b', '1/c'], ['2/a']]);
  });
});

test('discard empties a removed trigger, and refuses a live one', async () => {
  const { bed, ports, site, land } = await operate();
  bed.setJob({ outcome: 'down' });
  await land('a');
  await land('b', 'c');
  await expect(discard(ports, 'test')).rejects.toThrow('still in use');
  await bed.redeploy({ triggers: { other: { source: 's3://landing/other/' } } });
  await bed.advance('1s');
  expect((await readStatus(site)).triggers[1]!.summary).toContain('2 files waiting; kept until test is added again');

  expect(await discard(ports, 'test')).toEqual({ files: 2, runs: 1 });
  await bed.advance('1s');
  expect(await bed.incidents()).toEqual([]);
  expect((await readStatus(site)).triggers.map(({ name }) => name)).toEqual(['other']);

  bed.setJob({});
  await bed.redeploy({ source: ORDERS });
  await land('d');
  expect(bed.runs).toMatchObject([{ paths: ['d'] }]);
});

test('pages through the runs of all triggers, and through the files of one', async () => {
  const bed = await testConfig({
    triggers: { a: { source: 's3://landing/a/' }, 'a-b': { source: 's3://landing/b/' } },
  });
  const { ports } = bed.host;
  for (let round = 0; round < 5; round++) {
    for (const trigger of ['a', 'a-b']) bed.put(`${round}`, { trigger });
    await bed.advance('1s');
  }
  for (let index = 0; index < 2500; index++) bed.put(`big/${index}`, { trigger: 'a' });
  await bed.advance('1m');

  const ids: string[] = [];
  for (
    let page = await listRuns(ports, { limit: 3 });
    page.length > 0;
    page = await listRuns(ports, { limit: 3, before: ids.at(-1) })
  ) {
    ids.push(...page.map(({ runId }) => runId));
  }
  expect(ids.toSorted()).toEqual(bed.runs.map(({ runId }) => runId).sort());
  expect(await listRuns(ports, { outcome: 'failed', limit: 3 })).toEqual([]);

  const big = bed.runs.reduce((most, run) => (run.fileCount > most.fileCount ? run : most));
  const paths: string[] = [];
  for (let next: string | undefined = '0.0'; next; ) {
    const page = await readFilePage(ports.store, await readRun(ports.store, big.runId), 700, next);
    paths.push(...page.items.map((item: any) => item.path));
    next = page.next;
  }
  expect(paths.sort()).toEqual(big.paths.toSorted());
});

test('orders the runs of one second by when they fired', async () => {
  const { bed, ports, status } = await operate();
  for (let index = 0; index < 12; index++) {
    bed.put(`${index}`);
    await bed.advance('50ms');
  }
  const fired = bed.runs.map(({ runId }) => runId).reverse();
  expect(fired).toHaveLength(12);
  const page = async (before?: string) => (await listRuns(ports, { limit: 3, before })).map(({ runId }) => runId);
  expect(await page()).toEqual(fired.slice(0, 3));
  expect(await page(fired[2])).toEqual(fired.slice(3, 6));
  expect((await status()).lastRun?.runId).toBe(fired[0]);
  await expect(page('test-20270104T000000Z-00000000')).rejects.toThrow('There is no run');
});
