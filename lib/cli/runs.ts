import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { UsageError } from '../core/errors.js';
import { isRunFile, type RunItem } from '../core/run.js';
import { readRunItems } from '../engine/parts.js';
import type { Store } from '../engine/store.js';
import { isRunId, listRuns, type RunQuery, type RunSummary, readFilePage, readRun, summarise } from '../ops/runs.js';
import { formatCount, formatTime, tookOf } from '../ops/words.js';
import { printLines, table } from './layout.js';
import { printJson, say } from './output.js';
import { openSite, type SiteOptions, wholeNumber, withSite } from './site.js';

interface Flags extends SiteOptions, Omit<RunQuery, 'trigger'> {
  files?: boolean;
}

const OUTCOMES: RunSummary['outcome'][] = [
  'succeeded',
  'failed',
  'parked',
  'unknown',
  'started',
  'building',
  'queued',
  'starting',
  'running',
  'tidying',
];

export function define(command: Command): void {
  withSite(command)
    .argument('[trigger or run]', "a trigger's runs only, or one run with its first files")
    .addOption(new Option('--outcome <outcome>', 'only these').choices(OUTCOMES))
    .option('--limit <n>', 'how many runs, or files of a run', wholeNumber(1, 10_000), 20)
    .option('--before <runId>', 'the page after the one that ended with this run')
    .option('--files', 'of one run, only its files: all of them, one a line')
    .action(async (subject: string | undefined, flags: Flags) => {
      const { ports } = await openSite(flags);
      if (subject !== undefined && isRunId(subject))
        return (flags.files ? printFiles : printRun)(ports.store, subject, flags);
      if (flags.files) throw new UsageError('--files needs the id of a run. "landfall runs" lists them.');
      const found = await listRuns(ports, { ...flags, trigger: subject, limit: flags.limit + 1 });
      const runs = found.slice(0, flags.limit).map(summarise);
      if (flags.json) printJson(runs);
      else if (runs.length === 0) say('There are no such runs.');
      else printLines(table(HEADINGS, runs.map(cellsOf)));
      if (found.length > runs.length && !flags.json) say(`For older runs, add --before ${runs.at(-1)?.runId}`);
    });
}

const HEADINGS = ['RUN', 'FIRED', 'OUTCOME', 'FILES', 'REASON', 'TOOK', 'PARTITION', 'JOB'];

function cellsOf(run: RunSummary): string[] {
  const { runId, firedAt, outcome, fileCount, reason, detail, link } = run;
  const job = [detail, link].filter(Boolean).join(' ');
  return [
    runId,
    formatTime(Date.parse(firedAt)),
    outcome,
    formatCount(fileCount),
    reason,
    tookOf(run),
    run.partitionLabel,
    job,
  ];
}

async function printRun(store: Store, runId: string, { json, limit }: Flags): Promise<void> {
  const stored = await readRun(store, runId);
  const run = summarise(stored);
  const { items, next } = await readFilePage(store, stored, limit);
  if (json) return printJson({ ...run, files: items, truncated: next !== undefined });
  const facts = [
    ...cellsOf(run).map((cell, index) => [HEADINGS[index]?.toLowerCase(), cell]),
    ['replay of', run.replayOf],
    ['missing', run.missing?.join(', ')],
    ...run.history.map(({ at, note }) => ['history', `${formatTime(Date.parse(at))} ${note}`]),
  ];
  const lines = facts.filter(([, value]) => value).map(([label = '', value]) => label.padEnd(11) + value);
  printLines([...lines, '', ...items.map(nameOf)]);
  if (next) say('For all its files, add --files.');
}

async function printFiles(store: Store, runId: string, { json }: Flags): Promise<void> {
  for await (const items of readRunItems(store, await readRun(store, runId))) {
    if (json) items.forEach(printJson);
    else printLines(items.map(nameOf));
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
  }
}

/** What `select` made of an item may have neither. */
function nameOf(item: RunItem): string {
  return (isRunFile(item) ? item.url : item.id) ?? JSON.stringify(item);
}
