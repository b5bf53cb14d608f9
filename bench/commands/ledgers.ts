// The commands that read or steer a ledger.
import assert from 'node:assert';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { DAY } from '../../lib/core/time.js';
import { deploy } from '../../lib/engine/index.js';
import { assertEachOnce, type Cli, type Scene } from './cli.js';
import { assertDelivers, fill, RUN_EVERY_MS, STATE, urlOf, workOff } from './fill.js';
import { timeApi } from './servers.js';

const waitsIn = (triggers: number) => (status: any) =>
  status.triggers.filter(({ waiting }: any) => waiting[0].count > 0).length === triggers;

const timeWhy = (cli: Cli, file: number, expected: string) =>
  cli.often(['why', urlOf(file)], ([{ verdict }]) => verdict === expected);

export const manyTriggers: Scene = async (triggers, cli) => {
  await fill(cli, { triggers, runs: 2, waiting: 10 });
  return {
    '`status`': await cli.often(['status'], waitsIn(triggers)),
    '`runs`': await cli.often(['runs'], ({ length }) => length === Math.min(20, triggers * 2)),
    '`why`': await timeWhy(cli, 0, 'delivered'),
    '`emit`': await cli.often(['emit', 'loaded'], ({ repeated }) => !repeated),
    "`ui`'s overview": await timeApi(cli, ['status'], waitsIn(triggers)),
  };
};

export const manyFiles: Scene = async (files, cli) => {
  await fill(cli, { waiting: files });
  const [state, removed] = [join(cli.dir, STATE), join(cli.dir, 'removed')];
  cpSync(state, removed, { recursive: true });
  await workOff(removed, 0, (ports) => deploy(ports, []));
  const whileWaiting = {
    '`status`': await cli.often(['status'], waitsIn(1)),
    '`why`, while they wait': await timeWhy(cli, files - 1, 'waiting'),
    '`discard`': await cli.once(['discard', 't0', '--state', removed], (answer) => answer.files === files),
    '`fire`': await cli.once(['fire'], ({ partitions }) => partitions.length === 1),
  };

  await workOff(state, files);
  const [{ runId }] = JSON.parse((await cli.text(['runs', '--json'])).stdout);
  const listing = await cli.text(['runs', runId, '--files']);
  assertEachOnce(listing.stdout.trimEnd().split('\n'), files);
  const inOneRun = {
    '`why`, of the last in their run': await timeWhy(cli, files - 1, 'delivered'),
    '`runs --files`': listing.ms,
    '`replay`': await cli.once(['replay', runId], ({ fileCount }) => fileCount === files),
  };
  await cli.text(['resume']);
  await workOff(state, files);
  return { ...whileWaiting, ...inOneRun };
};

export const manyPartitions: Scene = async (partitions, cli) => {
  await fill(cli, { waiting: partitions, options: { require: ['dt={day}/{name}.parquet', 'dt={day}/{name}.md5'] } });
  const times = {
    '`status`': await cli.often(['status'], waitsIn(1)),
    '`resume`': await cli.often(['resume'], ({ paused }) => !paused),
    '`pause`': await cli.often(['pause'], ({ paused }) => paused),
    '`fire --all`': await cli.once(['fire', '--all'], (answer) => answer.partitions.length === partitions),
  };
  await assertDelivers(cli, partitions);
  return times;
};

export const longHistory: Scene = async (days, cli) => {
  // A little short, so that the oldest has not expired.
  const runs = (days * DAY) / RUN_EVERY_MS - 12;
  await fill(cli, { runs, waiting: 10 });
  const hasRuns = ({ timeline }: any) => timeline.runs.length === Math.min(runs, 200);
  return {
    '`runs --outcome failed`': await cli.often(['runs', '--outcome', 'failed'], ({ length }) => length === 0),
    '`why`, of the oldest file': await timeWhy(cli, 0, 'delivered'),
    "`ui`'s timeline": await timeApi(cli, ['trigger', 't0', String(days * DAY)], hasRuns),
  };
};

export const manyParked: Scene = async (runs, cli) => {
  await fill(cli, { runs, parked: true });
  const ms = await cli.once(['replay', '--parked'], ({ length }) => length === runs);
  assert.equal((await cli.text(['replay', '--parked', '--json'])).stdout, '[]\n');
  await cli.text(['resume']);
  await assertDelivers(cli, runs);
  return { '`replay --parked`': ms };
};
