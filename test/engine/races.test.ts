// Interleavings that long simulations found, played by hand.
import { expect, test, vi } from 'vitest';
import { lanesOf } from '../../lib/engine/chunks.js';
import { look } from '../../lib/engine/index.js';
import { batches, names, SOURCE, starts, troubles, watch } from './support.js';

test('a slow dispatcher that found a set incomplete does not put off the wake-up of its marker', async () => {
  const bed = await watch({ marker: '_SUCCESS', staleAfter: '1m', reconcileInterval: 'never' });
  const { ports, clock } = bed.host;
  bed.put('a');
  await bed.advance('59s');
  const commit = ports.store.commit.bind(ports.store);
  ports.store.commit = async (writes) => {
    if (writes.some(({ key }) => key.pk === 'incidents')) await clock.sleep(10_000);
    return commit(writes);
  };
  await bed.advance('5s');
  expect(await troubles(bed)).toEqual([]);

  const lost = vi.spyOn(ports.timers, 'send').mockResolvedValue();
  bed.put('_SUCCESS');
  await bed.advance();
  lost.mockRestore();
  await bed.advance('10m');
  expect(batches(bed)).toEqual([['a']]);
  expect(await troubles(bed)).toEqual([]);
});

test('a repeated notification arranges the look that its first delivery could not', async () => {
  const bed = await watch({ source: '/inbox/', settle: '2s' });
  const { ports, clock } = bed.host;
  bed.put('a', { event: 'lost' });
  vi.spyOn(ports.timers, 'send').mockRejectedValueOnce(new Error('Throttled'));
  await expect(clock.finish(look(ports, 'test', '', ['a']))).rejects.toThrow('Throttled');
  await bed.advance('1s');
  await clock.finish(look(ports, 'test', '', ['a']));
  await bed.advance('1m');
  expect(starts(bed)).toEqual([2]);
});

test('a marker written again just after a listing fires on its event', async () => {
  const bed = await watch({ marker: '_SUCCESS' });
  bed.put('_SUCCESS', { content: '', event: 'lost' });
  await bed.advance('5s');
  await bed.restart();
  await bed.advance('1s');
  bed.put('_SUCCESS', { content: '' });
  await bed.advance('1m');
  expect(starts(bed)).toEqual([5, 6]);
});

test('a file that changes before it is moved to its new partition restarts the quiet period there', async () => {
  const options = { source: SOURCE, waitAfterLastChange: '30s' } as const;
  const bed = await watch(options);
  bed.put('eu/a');
  await bed.advance('5s');
  const lost = vi.spyOn(bed.host.ports.timers, 'send').mockResolvedValue();
  await bed.redeploy({ ...options, partitionBy: '{region}/' });
  lost.mockRestore();
  await bed.advanceTo('2027-01-04T00:00:20Z');
  bed.put('eu/a');
  await bed.advance('2m');
  expect(starts(bed)).toEqual([50]);
});

test('files that came one by one move to their new partitions many at a time', async () => {
  const options = { source: SOURCE, waitAfterLastChange: '1h', maxWait: 'never' } as const;
  const bed = await watch(options);
  for (const name of names(200, 'eu/')) {
    bed.put(name);
    await bed.advance('1s');
  }
  const commit = vi.spyOn(bed.host.ports.store, 'commit');
  await bed.redeploy({ ...options, partitionBy: '{region}/' });
  const moves = commit.mock.calls.filter(([writes]) => writes.some(({ key }) => key.pk.startsWith('chunks/')));
  expect(moves).toHaveLength(10);
  await bed.advance('2h');
  expect(batches(bed)).toEqual([names(200, 'eu/')]);
});

test('a file that changes while a big run is being built waits for quiet again', async () => {
  const bed = await watch({ waitAfterLastChange: '30s' });
  const { ports, clock } = bed.host;
  const files = names(200);
  for (const name of files) {
    bed.put(name);
    await bed.advance('10ms');
  }
  const commit = ports.store.commit.bind(ports.store);
  ports.store.commit = async (writes) => {
    const version = await commit(writes);
    if (writes.some(({ key }) => key.pk.startsWith('parts/'))) await clock.sleep(2000);
    return version;
  };
  await bed.advance('31s');
  bed.put(files.at(-1)!, { content: 'changed' });
  await bed.advance('5m');
  expect(batches(bed)).toEqual([files.slice(0, -1), files.slice(-1)]);
});

test('a marker above the partitions releases one whose first file is committed but has yet to set its timer', async () => {
  const bed = await watch({ marker: '_SUCCESS', partitionBy: 'dt={date}/', reconcileInterval: 'never' });
  const { ports, clock } = bed.host;
  vi.spyOn(ports.timers, 'send').mockImplementationOnce(() => clock.sleep(20_000));
  bed.put('dt=1/p1');
  await bed.advance('10s');
  bed.put('_SUCCESS');
  await bed.advance('10m');
  expect(batches(bed)).toEqual([['dt=1/p1']]);
});

test('an arrival that set no timer fires after the next listing, though its event is never handled again', async () => {
  const options = { source: SOURCE, partitionBy: '{region}/' } as const;
  const bed = await watch(options);
  vi.spyOn(bed.host.ports.timers, 'send').mockRejectedValueOnce(new Error('Throttled'));
  bed.put('eu/a');
  await bed.advance();
  await bed.deploy([]);
  await bed.advance('1m');
  await bed.redeploy(options);
  await bed.advance('20m');
  expect(batches(bed)).toEqual([['eu/a']]);
});

test("a big run's builder carries on at once when one of its files changes under it", async () => {
  const bed = await watch({ waitAfterLastChange: '30s' });
  const { ports, clock } = bed.host;
  const files = names(300);
  for (const name of files) {
    bed.put(name);
    await bed.advance('10ms');
  }
  const commit = ports.store.commit.bind(ports.store);
  let steps = 0;
  ports.store.commit = async (writes) => {
    if (writes.some(({ key }) => key.pk.startsWith('parts/')) && ++steps === 2) {
      bed.delete(files[100]!);
      await clock.sleep(10);
    }
    return commit(writes);
  };
  await bed.advance('1m');
  expect(batches(bed)).toEqual([files.toSpliced(100, 1)]);
  expect(starts(bed)).toEqual([33]);
});

test('a slow dispatcher does not leave a trigger that has come back reported as removed', async () => {
  const options = { source: SOURCE, marker: '_SUCCESS', reconcileInterval: 'never' } as const;
  const bed = await watch(options);
  const { ports, clock } = bed.host;
  bed.put('a');
  await bed.advance('1m');
  await bed.deploy([]);
  await bed.advance('1m');
  const get = ports.store.get.bind(ports.store);
  // It stalls after it has decided, just before it reads the incident in order to write it.
  ports.store.get = async (keys) => {
    if (keys.length === 1 && keys[0]!.pk === 'incidents') {
      ports.store.get = get;
      await clock.sleep(30_000);
    }
    return get(keys);
  };
  const [lane] = await lanesOf(ports.store, 'test');
  await ports.timers.send({ kind: 'lane', ...lane! }, clock.now());
  await bed.advance('1s');
  await bed.redeploy(options);
  await bed.advance('10m');
  expect(await troubles(bed)).toEqual([]);
});
