// Loads a config and synthesises its stack, as bin/app.ts does.
import assert from 'node:assert';
import { App, Stack } from 'aws-cdk-lib';
import { Landfall } from '../../lib/cdk/index.js';
import { loadConfig } from '../../lib/config/index.js';
import type { Config } from '../../lib/config/options.js';
import { given, measure, timed } from './measure.js';

const { config, triggers, outdir } = given<{ config: string; triggers: number; outdir: string }>();
const loaded = await timed(() => loadConfig(config, { host: 'aws' }));
assert.equal(loaded.triggers.length, triggers);

let template = {};
await measure(
  async () => {
    const app = new App({ outdir });
    new Landfall(new Stack(app, 'Bench'), 'Landfall').addConfig(loaded.raw as Config, loaded.baseDir);
    template = app.synth().getStackByName('Bench').template;
    return { loadMs: loaded.ms };
  },
  () => assert.match(JSON.stringify(template), /Custom::LandfallTriggers/),
);
