// Every command, through the built command line, on a large input beside a small one.
import { setTimeout as sleep } from 'node:timers/promises';
import { S3Server } from '../../test/support/s3-server.js';
import { Cli, type Scene, type Times } from '../commands/cli.js';
import { bigConfig, bigStack, timeSizeless } from '../commands/configs.js';
import { longHistory, manyFiles, manyParked, manyPartitions, manyTriggers } from '../commands/ledgers.js';
import { burst, deepTree } from '../commands/tree.js';
import { count, inTempDir, type Result, type SuiteOptions } from '../harness.js';

const S3_ROUND_TRIP_MS = 10;

const SCENES: [scene: Scene, what: string, large: number, small: number[]][] = [
  [manyTriggers, 'triggers', 1000, [10]],
  [bigConfig, 'triggers', 1000, [10]],
  [bigStack, 'triggers', 1000, [100, 10]],
  [manyFiles, 'files', 1_000_000, [10]],
  [manyPartitions, 'partitions', 10_000, [10]],
  [longHistory, 'days of runs', 90, [1]],
  [manyParked, 'parked runs', 1000, [10]],
  [deepTree, 'files in a deep tree', 100_000, [10]],
  [burst, 'files that land at once', 100_000, [10_000]],
];

export default async function ({ scale }: SuiteOptions): Promise<Result[]> {
  // `why` and `check` ask the source.
  const s3 = await S3Server.start();
  s3.bucket('landing');
  s3.intercept = () => sleep(S3_ROUND_TRIP_MS, undefined);
  const afresh = (time: (cli: Cli) => Promise<Times>) => inTempDir((dir) => time(new Cli(dir, s3.env)));
  const results: Result[] = [];
  try {
    for (const [scene, what, large, small] of SCENES) {
      const size = Math.ceil(large * scale);
      const beside: [name: string, Times][] = [];
      for (const each of small) beside.push([`With ${count(each)}`, await afresh((cli) => scene(each, cli))]);
      for (const [command, landfall] of Object.entries(await afresh((cli) => scene(size, cli)))) {
        const peers = beside.map(([name, times]) => ({ name, value: times[command]! }));
        results.push({ work: `${count(size)} ${what}: ${command}`, unit: 'ms', landfall, peers });
      }
    }
    for (const [work, landfall] of Object.entries(await afresh(timeSizeless))) {
      results.push({ work, unit: 'ms', landfall });
    }
    return results;
  } finally {
    await s3.stop();
  }
}
