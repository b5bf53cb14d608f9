import { expect, test, vi } from 'vitest';
import { laneOf } from '../../lib/core/lane.js';
import { readTriggers } from '../../lib/engine/index.js';
import { overwrite } from '../../lib/engine/rows.js';
import { timerKey } from '../../lib/engine/timers.js';
import { NO_HOST } from '../../lib/ops/site.js';
import { readStatus } from '../../lib/ops/status.js';
import { ORDERS, operate } from './site.js';

test('says what waits, and names the very time at which it then fires', async () => {
  const { bed, status, land } = await operate({ waitAfterLastChange: '30s' });
  await bed.advanceTo('2027-01-04T10:15:00Z');
  await land('a', 'b', 'c');
  expect(await status()).toMatchObject({
    health: 'ok',
    summary: '3 files waiting; fires at 10:15:30, once quiet for 30s',
    inputs: [{ mode: 'pushed', url: ORDERS }],
  });
  await bed.advance('1m');
  expect(await status()).toMatchObject({ summary: 'nothing waits', lastRun: { firedAt: '2027-01-04T10:15:30.000Z' } });
});

test('promises no time that a busy job can overrule', async () => {
  const { bed, status, land } = await operate({ waitAfterLastChange: '30s' });
  bed.setJob({ takes: '1h' });
  await land('a');
  await bed.advance('1m');
  await land('b');
  expect((await status()).summary).toMatch(/once quiet for 30s, if a slot is free by then$/);
});

test.each([
  [{ minFiles: 3 }, 'a', 'fires with 2 more files (minFiles is 3)'],
  [{ require: ['{name}.csv', '{name}.md5'] }, 'a.csv', 'fires with a.md5, which has not come'],
  [{ partitionBy: 'dt={date}/' }, 'a', 'no partition fits; change dt={date}/'],
  [{ waitAfterLastChange: '1h', maxWait: '5m' }, 'a', 'when maxWait (5m) is up'],
  [{ inputs: { a: { source: ORDERS }, b: { source: 's3://landing/b/' } } }, `${ORDERS}a`, 'fires with 1 file from b'],
])('puts %j in words', async (options, path, words) => {
  const { status, land } = await operate(options);
  await land(path);
  expect((await status()).waiting[0]!.summary).toContain(words);
});

test.each([
  [0, 'fires with 500 more files'],
  [200, 'fires with 700 more files'],
])('says how many of thousands of files are lacking, after %i were deleted', async (deleted, words) => {
  const { bed, status, land } = await operate({ minFiles: 3000 });
  await bed.advance('1d');
  for (let index = 0; index < 2499; index += 3) await land(`${index}`, `${index + 1}`, `${index + 2}`);
  await bed.advance('5m');
  await land('last');
  for (let index = 0; index < deleted; index++) bed.delete(`${index}`);
  await bed.advance('1s');
  expect((await status()).summary).toContain(words);
});

test('says when no host runs, when the sweep has stopped, and when letters are dead', async () => {
  const { bed, site } = await operate();
  await bed.advance('1h');
  expect((await readStatus(site)).problems).toEqual([]);
  expect((await readStatus({ ...site, hostIsRunning: () => false })).problems).toEqual([NO_HOST]);
  const deadLetters = { count: async () => 2, redrive: async () => 2 };
  expect((await readStatus({ ...site, deadLetters })).problems[0]).toMatch(/^2 dead letters/);
  bed.stop();
  await bed.advance('20m');
  expect((await readStatus(site)).problems[0]).toContain('the sweep has stopped');
});

test("needs neither the user's select function nor the target nor the source", async () => {
  const { site, land } = await operate({ select: (items: any[]) => items, waitAfterLastChange: '1m' });
  await land('a');
  const refuse = () => Promise.reject(new Error('No credentials'));
  const { triggers } = await readStatus({
    ...site,
    ports: { ...site.ports, select: refuse, target: refuse, source: refuse },
  });
  expect(triggers[0]!.summary).toContain('once quiet for 1m, if select keeps enough');
});

test('stops counting a great backlog, and says so', async () => {
  const { status, land } = await operate({ waitAfterLastChange: '1h' });
  await land(...Array.from({ length: 10_500 }, (_, index) => `f${index}`));
  expect((await status()).summary).toMatch(/^10,000\+ files waiting/);
});

test('looks into only a few of very many partitions, and says so', async () => {
  const { ports, site } = await operate({ partitionBy: '{id}/' });
  const { definition } = (await readTriggers(ports.store))[0]!;
  for (let id = 0; id < 12_000; id++) {
    const wake = { kind: 'lane', ...laneOf(definition, { id: `${id}` }) } as const;
    await ports.store.commit([overwrite(timerKey(ports.store, wake), { wake, dueAt: 9e12, sent: false })]);
  }
  const scan = vi.spyOn(ports.store, 'scan');
  const [trigger] = (await readStatus(site)).triggers;
  expect(trigger!.unseenPartitions).toEqual({ count: 9995, capped: true });
  expect(trigger!.inputs[0]!.nextListingAt).toBeDefined();
  expect(scan.mock.calls.length).toBeLessThan(40);
});

test('suggests the trigger that was meant', async () => {
  await expect(readStatus((await operate()).site, 'tset')).rejects.toThrow('Did you mean test?');
});
