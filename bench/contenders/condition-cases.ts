// Each firing condition, with a feed that makes it work hard.
import type { RunItem } from '../../lib/core/run.js';
import type { TestedTrigger, TriggerTest } from '../../lib/testing/index.js';

export interface Case {
  /** Beside a source, and with no listing but those that the condition itself calls for. */
  options(files: number): TestedTrigger;
  /** Writes file `n`, and what follows it. By default, one file in a folder of 100. */
  write?(bed: TriggerTest, n: number, files: number): unknown;
  /** Once all are written. */
  finish?(bed: TriggerTest): unknown;
  /** How many runs there must be. */
  runs?(files: number): number;
  /** Of the suite's sizes, where each file or two has a run of its own. */
  share?: number;
}

const folderOf = (n: number) => `id=${Math.floor(n / 100)}`;
const endsFolder = (n: number) => n % 100 === 99;
export const pathOf = (n: number) => `${folderOf(n)}/part-${n}.parquet`;

function writeWithMarkers(bed: TriggerTest, n: number) {
  bed.put(pathOf(n));
  if (endsFolder(n)) bed.put(`${folderOf(n)}/_SUCCESS`);
}

const one = () => 1;
const eachFolder = (files: number) => files / 100;
const backlog = { finish: (bed: TriggerTest) => bed.resume() };

export const CASES: Record<string, Case> = {
  'No condition': { options: () => ({}), runs: eachFolder },
  '`match`, `ignore` and `minSize`': {
    options: () => ({ match: ['**/*.csv', 'id=*/*.parquet'], ignore: ['**/draft-*', 'scratch/'], minSize: 1 }),
    write(bed, n) {
      bed.put(pathOf(n));
      bed.put(`${folderOf(n)}/draft-${n}.parquet`);
    },
    runs: eachFolder,
  },
  '`waitAfterLastChange`, with each file overwritten': {
    options: () => ({ waitAfterLastChange: '1m', onOverwrite: 'fire' }),
    write(bed, n) {
      bed.put(pathOf(n));
      if (n >= 100) bed.put(pathOf(n - 100));
    },
    runs: one,
  },
  '`minTimeBetweenTriggers`': { options: () => ({ minTimeBetweenTriggers: '1h' }), runs: () => 2 },
  '`minFiles`: all of them': { options: (files) => ({ minFiles: files }), runs: one },
  '`exactly`: all of them': { options: (files) => ({ exactly: files }), runs: one },
  'One `marker`': { options: () => ({ marker: '_SUCCESS' }), finish: (bed) => bed.put('_SUCCESS'), runs: one },
  'A `marker` in each folder': { options: () => ({ marker: '_SUCCESS' }), write: writeWithMarkers, runs: eachFolder },
  'A `marker` in each folder: a backlog': {
    options: () => ({ marker: '_SUCCESS', paused: true }),
    write: writeWithMarkers,
    ...backlog,
    runs: eachFolder,
  },
  '`partitionBy` with markers: a backlog': {
    options: () => ({ partitionBy: 'id={id}/', marker: '_SUCCESS', paused: true }),
    write: writeWithMarkers,
    ...backlog,
    runs: eachFolder,
  },
  'A `marker` above each ten partitions: a backlog': {
    options: () => ({ partitionBy: '{table}/id={id}/', marker: '_SUCCESS', paused: true }),
    write(bed, n) {
      const table = `table-${Math.floor(n / 1000)}`;
      bed.put(`${table}/${pathOf(n)}`);
      if (n % 1000 === 999) bed.put(`${table}/_SUCCESS`);
    },
    ...backlog,
    runs: eachFolder,
  },
  '`require`: pairs': {
    options: () => ({ require: ['{name}.csv', '{name}.md5'] }),
    write: (bed, n, files) => bed.put(`${n % (files / 2)}.${n < files / 2 ? 'csv' : 'md5'}`),
    runs: (files) => files / 2,
    share: 0.1,
  },
  'A join, by partition': {
    options: () => ({ inputs: { a: 's3://landing/a/', b: 's3://landing/b/' }, partitionBy: 'id={id}/' }),
    write: (bed, n, files) => bed.put(pathOf(n % (files / 2)), { input: n < files / 2 ? 'a' : 'b' }),
    runs: (files) => files / 200,
  },
  '`expect`: a missed deadline each minute': {
    options: () => ({ marker: '_SUCCESS', expect: { by: '* * * * *', timeZone: 'Europe/Berlin', onMissing: 'fire' } }),
  },
  '`maxFilesPerRun` 100: a backlog': {
    options: () => ({ maxFilesPerRun: 100, paused: true }),
    ...backlog,
    runs: eachFolder,
  },
  '`maxFilesPerRun` 100 in `order`: a backlog': {
    options: () => ({ maxFilesPerRun: 100, order: 'newest', paused: true }),
    ...backlog,
    runs: eachFolder,
  },
  'A run per file, one job at a time': { options: () => ({ maxFilesPerRun: 1 }), runs: (files) => files, share: 0.1 },
  'A run per file, all jobs at once': {
    options: () => ({ maxFilesPerRun: 1, maxConcurrentRuns: 'unlimited' }),
    write(bed, n) {
      bed.setJob({ takes: '2m' });
      bed.put(pathOf(n));
    },
    runs: (files) => files,
    share: 0.1,
  },
  '`select`, with `minFiles` 1,000': {
    options: () => ({ select: (items: RunItem[]) => items, minFiles: 1000 }),
    runs: (files) => files / 1000,
  },
  '`afterRun`: move': { options: () => ({ afterRun: { moveTo: 's3://landing/done/' } }), runs: eachFolder },
  'Events, with `where`': {
    options: () => ({
      source: { url: 'event://loaded', where: { data: { status: 'ok' } } },
      waitAfterLastChange: '1m',
    }),
    write: (bed, n) => bed.emit('loaded', { id: pathOf(n), data: { status: 'ok' } }),
    runs: one,
    share: 0.1,
  },
};
