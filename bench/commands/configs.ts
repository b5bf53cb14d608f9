// The commands that write or read a config.
import assert from 'node:assert';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from '../contenders/engine.js';
import { contend } from '../harness.js';
import { type Cli, median, type Scene } from './cli.js';
import { awsTrigger } from './fill.js';
import { timeWatch } from './servers.js';

/** Each trigger is written out, as `import` does it, which is more to compile than a loop. */
export function writeConfig({ dir }: Cli, triggers: number, triggerOf: (n: number) => object) {
  const file = join(dir, 'landfall.config.ts');
  const config = { triggers: Object.fromEntries(range(0, triggers).map((n) => [`t${n}`, triggerOf(n)])) };
  const text = JSON.stringify(config, undefined, 2);
  writeFileSync(file, `import { defineConfig } from 'landfall';\nexport default defineConfig(${text});\n`);
  return file;
}

/** A Databricks bundle with a file for each job. */
function writeBundle({ dir }: Cli, jobs: number) {
  mkdirSync(join(dir, 'resources'));
  writeFileSync(join(dir, 'databricks.yml'), 'bundle:\n  name: loads\ninclude:\n  - resources/*.yml\n');
  for (const n of range(0, jobs)) {
    const job = `name: Load ${n}\n      trigger:\n        file_arrival:\n          url: s3://landing/t${n}/`;
    writeFileSync(join(dir, `resources/t${n}.yml`), `resources:\n  jobs:\n    t${n}:\n      ${job}\n`);
  }
}

export const bigConfig: Scene = async (triggers, cli) => {
  const target = { type: 'print' };
  writeBundle(cli, triggers);
  const imported = await median(async () => {
    const { ms, stdout } = await cli.text(['import', 'databricks', 'databricks.yml']);
    assert.equal(new Set(stdout.match(/s3:\/\/landing\/t\d+/g)).size, triggers);
    return ms;
  });

  writeConfig(cli, triggers, (n) => ({ ...awsTrigger(n), target, detect: 'poll' }));
  const passesAll = ({ ok, findings }: any) =>
    ok && new Set(findings.map((each: any) => each.trigger)).size === triggers;
  const check = await cli.often(['check'], passesAll);

  const folderOf = (n: number) => join(cli.dir, `in/t${n}`);
  for (const n of range(0, triggers)) mkdirSync(folderOf(n), { recursive: true });
  writeConfig(cli, triggers, (n) => ({ source: folderOf(n), target, settle: 0 }));
  const land = () => range(0, triggers).forEach((n) => void writeFileSync(join(folderOf(n), 'a.csv'), ''));
  const start = await timeWatch(cli, [], { triggers, land, delivers: triggers });
  const restart = await timeWatch(cli, [], { triggers });
  return { '`import`': imported, '`check`': check, "`watch`'s first start": start, "`watch`'s restart": restart };
};

export const bigStack: Scene = async (triggers, cli) => {
  const input = { config: writeConfig(cli, triggers, awsTrigger), triggers, outdir: join(cli.dir, 'cdk.out') };
  const { ms, loadMs } = await contend<{ loadMs: number }>('synth', input);
  return { 'loading the config': loadMs, 'CDK synthesis': ms };
};

export async function timeSizeless(cli: Cli) {
  const { ms } = await cli.text(['init']);
  await cli.once(['check'], ({ ok }) => ok);
  await cli.text(['emit', 'loaded']);
  return {
    '`init`': ms,
    '`redrive`, on a local state': await cli.often(['redrive'], ({ redriven }) => redriven === 0),
  };
}
