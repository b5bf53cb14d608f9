import { partitionLabel } from '../core/lane.js';
import type { Arrival, Simulation } from '../ops/simulate.js';
import { formatCount, formatDuration, formatTime, plural } from '../ops/words.js';
import { table } from './layout.js';
import { drawTimeline } from './simulate-timeline.js';

const MOST_RUNS_SHOWN = 50;

/** The runs if `listRuns`, then the timeline, then a line of totals for each result. */
export function report(arrivals: Arrival[], results: Simulation[], listRuns: boolean): string[] {
  const { runs = [], stillWaiting } = listRuns ? (results[0] as Simulation) : {};
  const listed = runs
    .slice(0, MOST_RUNS_SHOWN)
    .map((each) => [
      formatTime(Date.parse(each.firedAt)),
      formatCount(each.fileCount),
      each.reason,
      formatDuration(each.waitedMs),
      partitionLabel(each),
    ]);
  const median = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;
  const totals = results.map(({ waitAfterLastChangeMs, runs: all }) => [
    formatDuration(waitAfterLastChangeMs),
    formatCount(all.length),
    formatCount(median(all.map(({ fileCount }) => fileCount))),
    formatDuration(median(all.map(({ waitedMs }) => waitedMs))),
    formatDuration(all.reduce((most, { waitedMs }) => Math.max(most, waitedMs), 0)),
  ]);
  const rows = results.map(({ waitAfterLastChangeMs: quietMs, runs: all }) => ({
    label: listRuns ? 'runs' : `runs, ${formatDuration(quietMs)}`,
    times: all.map(({ firedAt }) => Date.parse(firedAt)),
  }));
  return [
    ...(listed.length > 0 ? table(['FIRED', 'FILES', 'REASON', 'WAITED', 'PARTITION'], listed) : []),
    ...(runs.length > listed.length
      ? [`and ${plural(runs.length - listed.length, 'more run')}, which --json lists`]
      : []),
    ...(stillWaiting ? [`At the end: ${stillWaiting}`] : []),
    '',
    ...drawTimeline(
      arrivals.map(({ file }) => file.modifiedAt),
      rows,
      process.stdout.columns || 100,
    ),
    '',
    ...table(['QUIET', 'RUNS', 'MEDIAN FILES', 'MEDIAN WAIT', 'LONGEST WAIT'], totals),
  ];
}
