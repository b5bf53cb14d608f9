import assert from 'node:assert';
import { existsSync, readFileSync } from 'node:fs';
import { awsEnv } from '../../test/support/emulator.js';
import { casesAt, commandLog, SECRET } from '../contenders/target-cases.js';
import { standIn } from '../contenders/target-stand-in.js';
import { contend, count, inTempDir, percentile, type Result, type SuiteOptions } from '../harness.js';

const STARTS = 100;

export default async function ({ scale }: SuiteOptions): Promise<Result[]> {
  const results: Result[] = [];
  for (const name of Object.keys(casesAt('', ''))) {
    for (const files of [1, 100_000 * scale]) results.push(await inTempDir((dir) => timeStarts(name, files, dir)));
  }
  return results;
}

async function timeStarts(name: string, files: number, dir: string): Promise<Result> {
  const { url, bodies, close } = await standIn();
  const env = { ...awsEnv(url), [SECRET.env]: btoa('a key of thirty-two bytes, or so') };
  const input = { name, files, starts: STARTS, url, dir };
  const { own, floor } = await contend<{ own: number[]; floor: number[] }>('target', input, env).finally(close);

  const handedOver = existsSync(commandLog(dir)) ? readFileSync(commandLog(dir), 'utf8').split('\n') : bodies;
  const runIds = handedOver.flatMap((body) => /start-\d+-id/.exec(body) ?? []);
  assert.deepEqual([runIds.length, new Set(runIds).size], [STARTS, STARTS]);
  const requests = Math.round(bodies.filter((body) => !body.includes('bare-call')).length / STARTS);
  const each = requests > 0 ? `, ${requests} request${requests > 1 ? 's' : ''} a start` : '';
  return {
    work: `${name}: ${files === 1 ? `1 file${each}` : `${count(files)} files`}`,
    unit: 'ms',
    landfall: percentile(own, 0.5),
    peers: [{ name: 'The bare call', value: percentile(floor, 0.5) }],
  };
}
