// What the stack costs, and what rate it can hold. The counts are the engine's own; bench/cost has the assumptions.
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Landfall, type LandfallProps } from '../../lib/cdk/index.js';
import { reconcileIntervalMs } from '../../lib/core/pace.js';
import { DAY, MINUTE, SECOND } from '../../lib/core/time.js';
import { requestListing } from '../../lib/engine/index.js';
import { MeteredStack } from '../cost/metered-stack.js';
import { type Counts, countsOf, dollars, MONTHLY, PRICES, SERVICES } from '../cost/prices.js';
import { count, type Result, type SuiteOptions } from '../harness.js';

const MONTH = 30 * DAY;
const WINDOW = { batchingWindow: Duration.seconds(5) };

/** On a quiet queue, Lambda keeps two long polls of 20 s going. */
const IDLE_POLLS_A_MONTH = (2 * MONTH) / (20 * SECOND);

/** What one partition serves in a second. */
const PARTITION = { writeUnits: 1000, readUnits: 3000 };

/** What the construct deploys, read from its template. */
function synthesise(props: LandfallProps = {}) {
  const stack = new Stack(new App(), 'Pipeline');
  new Landfall(stack, 'Landfall', props);
  const template = Template.fromStack(stack);
  const all = (type: string) => Object.values(template.findResources(`AWS::${type}`)).map((each) => each.Properties);
  const mappings = all('Lambda::EventSourceMapping');
  const events = mappings.find(({ EventSourceArn }) => JSON.stringify(EventSourceArn).includes('Events'));
  return {
    alarms: all('CloudWatch::Alarm').length,
    dashboards: all('CloudWatch::Dashboard').length,
    queues: mappings.length,
    memoryMb: Math.max(...all('Lambda::Function').map(({ MemorySize = 0 }) => MemorySize)),
    mapping: { batchSize: events.BatchSize, windowMs: (events.MaximumBatchingWindowInSeconds ?? 0) * SECOND },
  };
}

/** What the work adds to the counts, less what the stack would have counted anyway. */
async function counted(stack: MeteredStack, work: () => Promise<unknown>, idleAMs = countsOf(() => 0)) {
  const [before, began] = [{ ...stack.counts }, stack.clock.now()];
  await work();
  return countsOf((item) => stack.counts[item] - before[item] - idleAMs[item] * (stack.clock.now() - began));
}

async function deployed(props: LandfallProps, options: object) {
  const stack = new MeteredStack(synthesise(props));
  const trigger = await stack.deploy(options);
  const day = await counted(stack, () => stack.pass(DAY));
  return { stack, trigger, idleAMs: countsOf((item) => day[item] / DAY) };
}

/** Counts for one file of a steady stream. */
async function stream(aDay: number, files: number, props: LandfallProps = {}, options: object = {}) {
  const { stack, idleAMs } = await deployed(props, { reconcileInterval: 'never', ...options });
  stack.table.unitsByKey.clear();
  const all = await counted(stack, () => stack.upload(files, (aDay * SECOND) / DAY), idleAMs);
  const counts = countsOf((item) => all[item] / files);
  const secondsByKey = [...stack.table.unitsByKey.values()].map(({ writeUnits, readUnits }) =>
    Math.max(writeUnits / PARTITION.writeUnits, readUnits / PARTITION.readUnits),
  );
  return {
    aDay,
    counts,
    metrics: stack.metrics.size,
    batch: files / stack.events.batches,
    keptAMonth: (stack.table.storedBytes * MONTHLY.tableByte + stack.manifestBytes * MONTHLY.objectByte) / files,
    mostASecond: files / Math.max(...secondsByKey),
  };
}

/** The cost of a listing that finds nothing new, for each file. */
async function listing(files: number) {
  const { stack, idleAMs } = await deployed(WINDOW, { reconcileInterval: 'never' });
  await stack.upload(files, 1000);
  const list = () => stack.clock.finish(requestListing(stack.ports, 'orders', '')).then(() => stack.pass(5 * MINUTE));
  return dollars(await counted(stack, list, idleAMs)) / files;
}

function eachMillion(counts: Counts): Result {
  const parts = Object.entries(SERVICES).map(([service, items]) => {
    const share = dollars(countsOf((item) => (items.includes(item) ? counts[item] : 0)));
    return `${service} ${(share * 1e6).toFixed(2)}`;
  });
  return { work: `Each million of them (${parts.join(', ')})`, unit: '$', landfall: dollars(counts) * 1e6, goal: 3 };
}

export default async function ({ scale }: SuiteOptions): Promise<Result[]> {
  const { alarms, queues, dashboards } = synthesise();
  const idle = await deployed({}, {});
  const standing = (metrics: number) =>
    alarms * MONTHLY.alarm +
    metrics * MONTHLY.metric +
    queues * IDLE_POLLS_A_MONTH * PRICES.queueRequests +
    dollars(idle.idleAMs) * MONTH;
  const listingAFile = await listing(20_000 * scale);

  /** The first month of a folder that is never emptied, so on average half of its files are there. */
  const month = ({ aDay, counts, metrics, keptAMonth }: Awaited<ReturnType<typeof stream>>) => {
    const files = (aDay * MONTH) / DAY;
    const listings = MONTH / reconcileIntervalMs(idle.trigger.inputs[0]!, files / 2);
    return standing(metrics) + files * dollars(counts) + (files / 2) * (keptAMonth + listings * listingAFile);
  };

  const quiet = { waitAfterLastChange: '5m' };
  const few = await stream(1e3, 1000 * scale);
  const some = await stream(1e6, 20_000 * scale);
  const many = await stream(1e8, 140_000 * scale);
  const streams = [
    ['', few],
    [', `waitAfterLastChange` 5 min', await stream(1e3, 1000 * scale, {}, quiet)],
    ['', some],
    [', 5 s `batchingWindow`', await stream(1e6, 20_000 * scale, WINDOW)],
    [', 60 s `batchingWindow`', await stream(1e6, 20_000 * scale, { batchingWindow: Duration.minutes(1) })],
    ['', many],
    [', 5 s `batchingWindow`', await stream(1e8, 140_000 * scale, WINDOW)],
  ] as const;
  const flood = await stream((5000 * DAY) / SECOND, 150_000 * scale);

  return [
    { work: 'An idle stack', unit: '$ a month', landfall: standing(idle.stack.metrics.size), goal: 2 },
    {
      work: "Its dashboard, past an account's first three",
      unit: '$ a month',
      landfall: dashboards * MONTHLY.dashboard,
    },
    ...streams.flatMap(([how, each]): Result[] => {
      const work = `${count(each.aDay)} files a day${how}`;
      return [
        { work: `${work} (batches of ${each.batch.toFixed(1)})`, unit: '$ a month', landfall: month(each) },
        ...(each.aDay >= 1e6 ? [eachMillion(each.counts)] : []),
      ];
    }),
    { work: 'Keeping a million files in the ledger', unit: '$ a month', landfall: many.keptAMonth * 1e6 },
    { work: 'A listing of a million files', unit: '$', landfall: listingAFile * 1e6 },
    {
      work: "What one trigger's busiest partition key allows (calculated)",
      unit: 'files/s',
      higherIsBetter: true,
      landfall: flood.mostASecond,
      goal: 5000,
    },
  ];
}
