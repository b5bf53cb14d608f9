// On AWS every request is billed, so how many a stream or a listing makes is part of its behaviour.
import { describe, expect, test, vi } from 'vitest';
import { comparePaths } from '../../lib/core/file.js';
import { Landmarks } from '../../lib/engine/landmarks.js';
import { batches as pagesOf } from '../../lib/engine/rows.js';
import { batches, names, watch } from './support.js';

describe('uploads', () => {
  const watched = async () => {
    const bed = await watch({ onOverwrite: 'ignore' });
    const { store } = bed.host.ports;
    const [get, commit] = [vi.spyOn(store, 'get'), vi.spyOn(store, 'commit')];
    return {
      bed,
      async upload(paths: string[]) {
        for (const path of paths) {
          bed.put(path);
          await bed.advance('1s');
        }
      },
      recordsRead: () => get.mock.calls.filter(([keys]) => keys[0]!.pk.startsWith('files/')).length,
      refused: () => commit.mock.settledResults.filter(({ value }) => value === undefined).length,
    };
  };

  test('of new names read no record', async () => {
    const { bed, upload, recordsRead, refused } = await watched();
    await upload(names(30));
    expect(batches(bed).flat()).toEqual(names(30));
    expect([recordsRead(), refused()]).toEqual([0, 0]);
  });

  test('of known names fire nothing and cost one refused commit, and new names then regain their trust', async () => {
    const { bed, upload, recordsRead, refused } = await watched();
    await upload([...names(5), ...names(5), ...names(30, 'g')]);
    expect(batches(bed).flat()).toEqual([...names(5), ...names(30, 'g')]);
    expect([recordsRead(), refused()]).toEqual([25, 1]);
  });
});

describe('landmarks', () => {
  /** As S3 is listed: pages of 1,000, begun afresh at each landmark. A slice takes so many pages. */
  const pass = (paths: string[], known: string[] | undefined, pagesASlice = Infinity) => {
    const cuts = [0, ...(known ?? []).map((mark) => paths.findLastIndex((path) => path <= mark) + 1)];
    const pages = cuts.flatMap((from, index) => [...pagesOf(paths.slice(from, cuts[index + 1]), 1000)]);
    const stretches = [...pages.map((page) => ({ files: page.length, through: page.at(-1) })), { files: 0 }];
    let after: string | undefined;
    for (const slice of pagesOf<{ files: number; through?: string }>(stretches, pagesASlice)) {
      const landmarks = new Landmarks(known, after);
      for (const stretch of slice) landmarks.note(stretch);
      [known, after] = [landmarks.all, slice.at(-1)!.through];
    }
    return { known, requests: pages.length };
  };

  test('add no requests as files land all over the folder, pass after pass', () => {
    const paths = names(12_000);
    let { known, requests } = pass(paths, undefined);
    for (let round = 0; round < 20; round++) {
      paths.push(...names(12_000).flatMap((path, index) => (index % 1000 === 500 ? `${path}-${round}` : [])));
      ({ known, requests } = pass(paths.sort(comparePaths), known));
    }
    expect(requests).toBeLessThanOrEqual(17);
  });

  test('cover the whole of a pass that takes many slices, in order', () => {
    const paths = names(40_000);
    const first = pass(paths, undefined, 10).known!;
    for (const known of [first, pass(paths, first, 7).known!]) {
      expect(known).toEqual([...new Set(known)].sort());
      expect(known.length).toBeGreaterThanOrEqual(10);
      expect([known[0], known.at(-1)! > paths[35_000]!]).toEqual([paths[2999], true]);
    }
  });
});
