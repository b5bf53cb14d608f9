import type { Command } from 'commander';
import { readMoment } from '../config/moment.js';
import { UsageError } from '../core/errors.js';
import { isRunFile } from '../core/run.js';
import { type BackfillPlan, type BackfillRequest, backfill, planBackfill } from '../ops/backfill.js';
import { formatBytes, plural } from '../ops/words.js';
import { printLines, progressBar, showProgress } from './layout.js';
import { printJson, say } from './output.js';
import { flagValue, openSite, reportSteering, type SiteOptions, withSite } from './site.js';

interface Flags extends SiteOptions, BackfillRequest {
  all?: boolean;
  dryRun?: boolean;
}

const moment = flagValue((text) => readMoment(text, Date.now()));

export function define(command: Command): void {
  withSite(command)
    .argument('[trigger]', 'needed where there are several')
    .option('--prefix <path>', 'only files whose path below the source, or whose URL, starts with this')
    .option('--after <time>', "only those modified at or after this, such as 2027-01-02 (UTC) or '2 days ago'", moment)
    .option('--before <time>', 'only those modified before this', moment)
    .option('--all', 'every file in the source')
    .option('--input <name>', "only one of a join's inputs")
    .option('--redeliver', 'take files that have arrived before too')
    .option('--dry-run', 'list the files, and change nothing')
    .action(run);
}

async function run(trigger: string | undefined, flags: Flags): Promise<void> {
  const { prefix, after = -Infinity, before = Infinity, all, dryRun, json } = flags;
  if (!prefix && after === -Infinity && before === Infinity && !all && !dryRun) {
    throw new UsageError('Say which files to backfill, with --prefix, --after, --before or --all.');
  }
  if (after >= before) throw new UsageError('--after must be earlier than --before.');
  const site = await openSite(flags);
  const request = { ...flags, trigger };
  const survey = (): Promise<BackfillPlan> =>
    planBackfill(site.ports, request, (items, { files }) => {
      if (dryRun && !json) printLines(items.map((item) => (isRunFile(item) ? item.url : item.id)));
      else showProgress(`Listing: ${plural(files, 'file')}`);
    });
  if (dryRun) {
    const plan = await survey();
    showProgress('');
    if (json) return printJson({ ...plan, dryRun });
    return say(
      `Would backfill ${plural(plan.files, 'file')} (${formatBytes(plan.bytes)}) into ${plan.trigger}.${leftOut(plan)}`,
    );
  }
  // A progress bar's total takes a listing of its own, which is wasted where no one sees the bar.
  const total = process.stderr.isTTY ? (await survey()).files : 0;
  const { added, ...plan } = await backfill(
    site.ports,
    request,
    (done) => total && showProgress(progressBar(done, total)),
  );
  showProgress('');
  const words = `Backfilled ${plural(added, 'file')} into ${plan.trigger}.${leftOut(plan)}`;
  reportSteering(site, flags, { ...plan, files: added, dryRun: false }, words);
}

function leftOut({ files, arrived, filtered }: BackfillPlan): string {
  if (files + arrived + filtered === 0) return ' No file is in that range; a prefix starts below the source.';
  const before = arrived > 0 ? ` ${plural(arrived, 'file')} arrived before; --redeliver takes those too.` : '';
  return before + (filtered > 0 ? ` The trigger's filters skip ${plural(filtered, 'file')}.` : '');
}
