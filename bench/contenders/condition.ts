// One condition on the test bed: 100 files land each virtual second, until every one has been in a run.
import assert from 'node:assert';
import { isRunFile } from '../../lib/core/run.js';
import { testTrigger } from '../../lib/testing/index.js';
import { CASES, pathOf } from './condition-cases.js';
import { given, measure } from './measure.js';

const WARM_UP_FILES = 2000;

const { name, files } = given<{ name: string; files: number }>();
const { options, write = (bed, n) => bed.put(pathOf(n)), finish, runs, share = 1 } = CASES[name]!;

/** Answers with the check. */
async function play(count: number) {
  const own = options(count);
  const bed = await testTrigger({
    ...(!own.inputs && { source: 's3://landing/in/' }),
    reconcileInterval: 'never',
    ...own,
  });
  for (let n = 0; n < count; n++) {
    await write(bed, n, count);
    if (n % 100 === 99) await bed.advance('1s');
  }
  await finish?.(bed);
  const delivered = () => bed.runs.reduce((sum, { items }) => sum + items.length, 0);
  const goesOn = () => delivered() < count || bed.runs.at(-1)?.state === 'active';
  for (let minutes = 0; minutes < 120 && goesOn(); minutes++) await bed.advance('1m');

  return async () => {
    await bed.advance('5m');
    const names = bed.runs.flatMap(({ items }) => items.map((item) => (isRunFile(item) ? item.url : item.id)));
    assert.deepEqual([names.length, new Set(names).size], [count, count]);
    if (runs) assert.equal(bed.runs.length, runs(count));
  };
}

await play(WARM_UP_FILES * share);
let check: () => Promise<void>;
await measure(
  async () => {
    check = await play(files);
  },
  () => check(),
);
