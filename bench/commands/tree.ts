// The commands that list a source.
import { mkdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY, MINUTE } from '../../lib/core/time.js';
import { range } from '../contenders/engine.js';
import { assertEachOnce, type Scene } from './cli.js';
import { awaitDelivery, awaitWatching, timeWatch, urlsIn } from './servers.js';

const FILES_A_FOLDER = 10;
const DEPTH = 14;

/** Each folder forks in two. A leaf's files were written together, a minute after those of the leaf before. */
function plant(root: string, leaves: number) {
  for (const leaf of range(0, leaves)) {
    const folder = join(root, ...leaf.toString(2).padStart(DEPTH, '0'));
    const writtenAt = new Date(Date.now() - DAY - (leaves - leaf) * MINUTE);
    mkdirSync(folder, { recursive: true });
    for (const file of range(0, FILES_A_FOLDER).map((n) => join(folder, `part-${n}.csv`))) {
      writeFileSync(file, '');
      utimesSync(file, writtenAt, writtenAt);
    }
  }
}

export const deepTree: Scene = async (size, cli) => {
  const leaves = Math.ceil(size / FILES_A_FOLDER);
  const files = leaves * FILES_A_FOLDER;
  plant(join(cli.dir, 'tree'), leaves);
  const source = ['tree', '--settle', '0'];

  const waited = await cli.text(['wait', ...source, '--timeout', '0']);
  assertEachOnce(urlsIn(JSON.parse(waited.stdout)), files);
  const runsForEachLeaf = ({ runs }: any) =>
    runs.length === leaves && runs.every(({ fileCount }: any) => fileCount === FILES_A_FOLDER);
  const check = await cli.often(['check', ...source], ({ ok }) => ok);
  const simulate = await cli.often(['simulate', 'tree'], runsForEachLeaf);
  await timeWatch(cli, source);
  const backfill = await cli.once(['backfill', '--all'], (answer) => answer.files === files);
  await timeWatch(cli, source, { delivers: files });
  return { '`wait`': waited.ms, '`check`': check, '`simulate`': simulate, '`backfill`': backfill };
};

/** From the move of a full folder into a watched one, until its last file has been in a run. */
export const burst: Scene = (files, cli) => {
  const [staged, watched] = [join(cli.dir, 'staged'), join(cli.dir, 'in')];
  for (const folder of [staged, watched]) mkdirSync(folder);
  for (const n of range(0, files)) writeFileSync(join(staged, `part-${n}.csv`), 'x');
  return cli.during(['watch', 'in', '--settle', '0'], async ({ stdout, stderr }) => {
    await awaitWatching(stderr, 1);
    const began = performance.now();
    renameSync(staged, join(watched, 'batch'));
    await awaitDelivery(stdout, files);
    return { '`watch`, until all have run': performance.now() - began };
  });
};
