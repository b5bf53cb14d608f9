import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { backoffMs } from '../../lib/core/backoff.js';
import { renderDates } from '../../lib/core/dates.js';
import { isNewer } from '../../lib/core/evidence.js';
import { comparePaths, sortPaths } from '../../lib/core/file.js';
import { admits, rejection } from '../../lib/core/filter.js';
import { digest, shardOf } from '../../lib/core/hash.js';
import { reconcileIntervalMs } from '../../lib/core/pace.js';
import { fitPayload, jsonBytes } from '../../lib/core/payload.js';
import { toRunFile } from '../../lib/core/run.js';
import { nextDeadline } from '../../lib/core/schedule.js';
import { parseRequirement, parseTemplate } from '../../lib/core/template.js';

const seeded = { seed: 1, numRuns: 300 };
const name = fc.string({ unit: 'binary', maxLength: 6 });

test('paths sort as their UTF-8 bytes', () => {
  const bytewise = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
  fc.assert(
    fc.property(name, name, (a, b) => Math.sign(comparePaths(a, b)) === bytewise(a, b)),
    { ...seeded, examples: [['\ufb01', '😀']] },
  );
  fc.assert(
    fc.property(fc.array(name), (paths) => void expect(sortPaths([...paths])).toEqual(paths.toSorted(bytewise))),
    { ...seeded, examples: [[['😀', 'a', '\ufb01']]] },
  );
});

test('the hashes in stored keys never change', () => {
  expect(digest('a', 8)).toBe('ac8d8342');
  expect(shardOf('a', 16)).toBe(9);
});

test('sequencers are padded on the left, and outrank time', () => {
  expect(isNewer({ at: 1, sequencer: '100' }, { at: 2, sequencer: 'FF' })).toBe(true);
  expect(isNewer({ at: 2, sequencer: '0' }, { at: 1, sequencer: '0' })).toBe(true);
  expect(isNewer({ at: 1, sequencer: '0' }, { at: 1, sequencer: '0' })).toBe(false);
});

describe('filters', () => {
  const all = { match: [], ignore: [], includeTemporary: false };

  test.each(['a.tmp', 'a.PART', 'a.filepart', 'a.crdownload', 'a._COPYING_', 'x/~$a.xlsx', '_temporary/0/a', '.git/a'])(
    '%s is in flight',
    (path) => {
      expect(rejection(all, path)?.by).toBe('temporary');
      expect(rejection({ ...all, includeTemporary: true }, path)).toBeUndefined();
    },
  );

  test.each([
    ['*.csv', 'a.csv', true],
    ['*.csv', 'x/a.csv', false],
    ['**/*.csv', 'a.csv', true],
    ['**/*.csv', 'x/y/line\nbreak.csv', true],
    ['report [1].csv', 'report [1].csv', true],
    ['*.{csv,json}', 'a.json', true],
  ])('%s on %j: %s', (glob, path, fits) => {
    expect(rejection({ ...all, match: [glob] }, path) === undefined).toBe(fits);
  });

  test('a marker counts whatever its name, but not in a folder that is left out', () => {
    const input = { filter: { ...all, match: ['*.csv'], ignore: ['old/'] }, marker: '.done' };
    const paths = ['x/.done', 'old/.done', '_temporary/.done'];
    expect(paths.map((path) => admits(input, path))).toEqual([true, false, false]);
  });
});

describe('templates', () => {
  test.each([
    ['dt={date}/', 'dt=1/x/a', { date: '1' }],
    ['dt={date}/', 'x/dt=1/a', undefined],
    ['**/dt={date}/', 'x/y/dt=1/a', { date: '1' }],
    ['{region}/sales_{date}.csv', 'eu/sales_1.csv', { region: 'eu', date: '1' }],
    ['{d}/{d}.csv', '1/2.csv', undefined],
    ['a+({n}).csv', 'a+(7).csv', { n: '7' }],
  ])('%s on %s', (template, path, captures) => {
    expect(parseTemplate(template).match(path)).toEqual(captures);
  });

  test('a required name takes in its folders', () => {
    expect(parseRequirement('{name}.csv').match('eu/x.csv')).toEqual({ name: 'eu/x' });
  });

  test.each(['', '/a', 'dt={date', '{}', '{1st}/'])('%j is refused', (text) => {
    expect(() => parseTemplate(text)).toThrow('such as');
  });
});

describe('time', () => {
  test('dates follow the wall clock of their zone', () => {
    const text = '{today} {yesterday:yyyyMMdd} {today+1:dd} {now:HH} {date}';
    expect(renderDates(text, Date.parse('2027-03-28T22:30Z'), 'Europe/Berlin')).toBe(
      '2027-03-29 20270328 30 00 {date}',
    );
    expect(() => renderDates('{today:YYYY}', 0, 'UTC')).toThrow('takes yyyy');
  });

  test.each([
    ['30 2 * * *', '2027-03-13T12:00Z', ['2027-03-14T07:00', '2027-03-15T06:30']],
    ['30 1 * * *', '2027-11-06T12:00Z', ['2027-11-07T05:30', '2027-11-08T06:30']],
  ])('%s in New York falls due once a day as the clocks change', (by, from, expected) => {
    const next = (after: number) => nextDeadline({ by, timeZone: 'America/New_York' }, after)!;
    const first = next(Date.parse(from));
    expect([first, next(first)].map((at) => new Date(at).toISOString().slice(0, 16))).toEqual(expected);
  });

  test('back-off doubles up to its cap', () => {
    expect([1, 2, 3, 5000].map((failures) => backoffMs(failures, 0))).toEqual([1000, 2000, 4000, 300_000]);
  });

  test('reconciliation slows down for a large source, to once a week at most', () => {
    const hours = (files: number) => reconcileIntervalMs({ reconcileIntervalMs: 'auto' } as never, files) / 3_600_000;
    expect([10, 1e6, 1e9].map((files) => Math.round(hours(files) * 4) / 4)).toEqual([0.25, 12, 168]);
  });
});

test('a payload fits its limit, and says when it is cut', () => {
  const origin = { container: 's3://b', root: 'in', input: '' };
  const check = (paths: string[], maxBytes: number) => {
    const files = paths.map((path) => toRunFile(origin, { path, size: 1, modifiedAt: 0 }));
    const head = {
      runId: 'r',
      trigger: 't',
      reason: 'quiet',
      firedAt: '',
      partition: {},
      fileCount: files.length,
    } as const;
    const run = fitPayload(head, files, maxBytes);
    expect(jsonBytes(run)).toBeLessThanOrEqual(maxBytes);
    expect(run.files).toEqual(files.slice(0, run.files.length));
    expect(run.truncated).toBe(run.files.length < files.length);
    expect(fitPayload({ ...head, attempt: 2 }, files, maxBytes)).toEqual({ ...run, attempt: 2 });
  };
  fc.assert(fc.property(fc.array(name), fc.integer({ min: 200, max: 2000 }), check), seeded);
});
