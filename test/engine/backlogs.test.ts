// Where many files wait, the engine's short cuts give the same runs, and its reading grows no faster than the files do.
import type { TestedTrigger, TriggerTest } from 'landfall/testing';
import { describe, expect, test } from 'vitest';
import { batches, names, SOURCE, troubles, watch } from './support.js';

const watchEvents = (options: TestedTrigger) => watch({ reconcileInterval: 'never', ...options });

/** Counts the rows that scans give from now on, in the partitions whose key starts so. */
function countReads(bed: TriggerTest, partition: string) {
  const { store } = bed.host.ports;
  const scan = store.scan.bind(store);
  const reads = { rows: 0 };
  store.scan = async (pk, range) => {
    const rows = await scan(pk, range);
    if (pk.startsWith(partition)) reads.rows += rows.length;
    return rows;
  };
  return reads;
}

/** A hundred files a minute. */
async function stream(bed: TriggerTest, paths: string[]) {
  for (const [index, path] of paths.entries()) {
    bed.put(path);
    if (index % 100 === 99) await bed.advance('1m');
  }
  await bed.advance();
}

describe.each(['minFiles', 'exactly'] as const)('%s in the thousands', (option) => {
  test('is not counted from the start at each arrival, and fires with the last file', async () => {
    const bed = await watchEvents({ [option]: 20_000 });
    const reads = countReads(bed, 'chunks/');
    await stream(bed, names(19_999));
    expect(bed.runs).toEqual([]);
    // Counting from the start takes 40,000.
    expect(reads.rows).toBeLessThan(8000);
    await stream(bed, ['last']);
    expect(bed.runs).toMatchObject([{ fileCount: 20_000 }]);
  });

  test('does not count files that were deleted after they had been counted', async () => {
    const bed = await watchEvents({ [option]: 3000 });
    await bed.advance('1d');
    await stream(bed, names(2900));
    for (const name of names(200)) bed.delete(name);
    await stream(bed, names(299, 'g'));
    expect(bed.runs).toEqual([]);
    await stream(bed, ['last']);
    expect(bed.runs).toMatchObject([{ fileCount: 3000 }]);
  });

  test('counts a file whose commit was overtaken by later ones', async () => {
    const bed = await watchEvents({ [option]: 3001 });
    const { ports, clock } = bed.host;
    await bed.advance('1d');
    await stream(bed, names(2000));
    const commit = ports.store.commit.bind(ports.store);
    ports.store.commit = async (writes) => {
      if (writes.some(({ key }) => key.sk === 'slow')) await clock.sleep(20_000);
      return commit(writes);
    };
    await stream(bed, ['slow']);
    await bed.advance('10s');
    for (const name of names(1000, 'g')) bed.put(name);
    await bed.advance('9s');
    expect(bed.runs).toEqual([]);
    await bed.advance('1s');
    expect(bed.runs).toMatchObject([{ fileCount: 3001 }]);
  });

  test('counts old files that a deploy moves in from another partition', async () => {
    const bed = await watchEvents({ [option]: 3000, partitionBy: '{region}/' });
    const { ports, clock } = bed.host;
    await stream(bed, [...names(1500, 'eu/'), ...names(1500, 'us/')]);
    await bed.advance('1h');
    const commit = ports.store.commit.bind(ports.store);
    ports.store.commit = async (writes) => {
      await clock.sleep(100);
      return commit(writes);
    };
    await bed.redeploy({ source: SOURCE, reconcileInterval: 'never', [option]: 3000 });
    await bed.advance('2m');
    expect(bed.runs).toMatchObject([{ fileCount: 3000 }]);
  });

  test('counts the files that are moved in by a host that starts days after the deploy', async () => {
    const options = { [option]: 3000, staleAfter: '30d' };
    const bed = await watchEvents({ ...options, partitionBy: '{region}/' });
    const { ports, clock } = bed.host;
    await stream(bed, [...names(1500, 'eu/'), ...names(1500, 'us/')]);
    bed.stop();
    await bed.redeploy({ source: SOURCE, reconcileInterval: 'never', ...options });
    await bed.advance('2d');
    const commit = ports.store.commit.bind(ports.store);
    ports.store.commit = async (writes) => {
      await clock.sleep(100);
      return commit(writes);
    };
    await bed.restart();
    await bed.advance('2m');
    expect(bed.runs).toMatchObject([{ fileCount: 3000 }]);
  });
});

describe('a backlog of markers', () => {
  const folders = names(200, 'day').map((folder) => [`${folder}/p1`, `${folder}/p2`]);

  test("gives each its own folder, without reading the others' files", async () => {
    const bed = await watchEvents({ marker: '_SUCCESS', paused: true });
    for (const paths of folders) {
      for (const path of [...paths, paths[0]!.replace('p1', '_SUCCESS')]) bed.put(path);
      await bed.advance('1s');
    }
    const reads = countReads(bed, 'chunks/');
    await bed.resume();
    await bed.advance('1m');
    expect(batches(bed)).toEqual(folders);
    // Reading them all for each run takes 20,000 more.
    expect(reads.rows).toBeLessThan(15_000);
  });

  test('starts no run for a marker whose only file goes just as it fires', async () => {
    const bed = await watchEvents({ marker: '_SUCCESS', minFiles: 1, paused: true });
    const { ports, clock } = bed.host;
    for (const path of ['a/_SUCCESS', 'a/p1', 'b/p1', 'b/_SUCCESS']) {
      bed.put(path);
      await bed.advance('1s');
    }
    const scan = ports.store.scan.bind(ports.store);
    let looks = 0;
    ports.store.scan = async (pk, range) => {
      // The first look at the folder's records is its listing's, and the second follows the decision.
      if (range.prefix === 'a/' && ++looks === 2) {
        bed.delete('a/p1');
        await clock.sleep(100);
      }
      return scan(pk, range);
    };
    await bed.resume();
    await bed.advance('1m');
    expect(batches(bed)).toEqual([['b/p1']]);
  });

  test('takes in a file that followed its marker, and one from the source before', async () => {
    const options = { marker: '_SUCCESS', paused: true };
    const bed = await watchEvents(options);
    await stream(bed, ['a/old']);
    await bed.redeploy({ ...options, source: 's3://other/in/' });
    for (const path of ['a/_SUCCESS', 'b/p1', 'b/_SUCCESS', 'b/late']) {
      bed.put(path);
      await bed.advance('1s');
    }
    await bed.resume();
    await bed.advance('1m');
    expect(batches(bed)).toEqual([['a/old'], ['b/late', 'b/p1']]);
  });
});

test('a big run does not read the files that it leaves again for each commit', async () => {
  const bed = await watchEvents({ marker: '_SUCCESS' });
  for (const name of names(800)) {
    for (const path of [`a/${name}`, `b/${name}`]) bed.put(path);
    await bed.advance('1s');
  }
  const reads = countReads(bed, 'chunks/');
  await stream(bed, ['a/_SUCCESS']);
  expect(batches(bed)).toEqual([names(800, 'a/f')]);
  expect(reads.rows).toBeLessThan(2000);
});

test.each(['oldest', 'newest'] as const)('a backlog goes %s first, however it arrived', async (order) => {
  const bed = await watchEvents({ order, maxFilesPerRun: 200, paused: true });
  const inOrder = order === 'oldest' ? names(3000) : names(3000).reverse();
  for (let index = 0; index < 3000; index++) {
    bed.put(inOrder[(index * 1237) % 3000]!);
    if (index % 100 === 99) await bed.advance();
  }
  await bed.resume();
  await bed.advance('1m');
  const wanted = Array.from({ length: 15 }, (_, run) => inOrder.slice(run * 200, (run + 1) * 200).sort());
  expect(batches(bed)).toEqual(wanted);
});

test('a listing that fails at once reads no records for the pages that never come', async () => {
  const bed = await watch({ detect: 'poll', pollInterval: '1m' }, { existing: names(5000) });
  bed.bucket().failure = new Error('The server is down');
  const reads = countReads(bed, 'files/');
  await bed.advance('10m');
  expect(await troubles(bed)).toEqual(['sourceFailing']);
  expect(reads.rows).toBe(0);
});

test('many jobs that come due one by one are looked at together', async () => {
  const bed = await watchEvents({ maxFilesPerRun: 1, maxConcurrentRuns: 'unlimited' });
  bed.setJob({ takes: '1h' });
  for (const name of names(300)) {
    bed.put(name);
    await bed.advance('7ms');
  }
  const reads = countReads(bed, 'active/');
  await bed.advance('10s');
  // One look for each job that comes due takes over 1,000,000.
  expect(reads.rows).toBeLessThan(100_000);
});
