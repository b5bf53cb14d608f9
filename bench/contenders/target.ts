// Starts of one target with a run of so many files, taking turns with the bare call.
import assert from 'node:assert';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { MWAAClient } from '@aws-sdk/client-mwaa';
import { toRunFile } from '../../lib/core/run.js';
import type { Trigger } from '../../lib/core/trigger.js';
import type { Ports } from '../../lib/engine/index.js';
import type { RunRecord } from '../../lib/engine/ledger.js';
import { buildPayload } from '../../lib/engine/manifest.js';
import { Adapters } from '../../lib/local/adapters.js';
import { manifestsAt } from '../../lib/local/manifests.js';
import { readFiles } from '../../lib/read-files.js';
import { MemoryStore } from '../../lib/stores/memory.js';
import { pathOf, range } from './engine.js';
import { given, measure } from './measure.js';
import { casesAt } from './target-cases.js';

const { name, files, starts, url, dir } = given<{
  name: string;
  files: number;
  starts: number;
  url: string;
  dir: string;
}>();

// MWAA's client would put `env.` before the stand-in's address.
const { send } = MWAAClient.prototype;
MWAAClient.prototype.send = function (this: MWAAClient, ...call: Parameters<typeof send>) {
  this.config.disableHostPrefix = true;
  return send.apply(this, call);
} as typeof send;

const { target: spec, bare } = casesAt(url, dir)[name]!;
const jobs = new EventEmitter();
const adapters = new Adapters({ store: new MemoryStore(), stateDir: dir, onJobEnded: () => jobs.emit('end') });
const target = await adapters.target(spec);

const origin = { container: 's3://landing', root: 'in', input: '' };
const version = { size: 1024, modifiedAt: Date.now(), etag: '9dd4e461268c8034f5c8564e155c67a6' };
const payload = await buildPayload(
  { manifests: manifestsAt(join(dir, 'manifests')) } as Ports,
  { name: 'bench', inputs: [] } as unknown as Trigger,
  { runId: 'first-000000', reason: 'arrival', firedAt: Date.now(), lane: { partition: {} }, attempt: 1 } as RunRecord,
  {
    items: [range(0, files).map((n) => toRunFile(origin, { path: pathOf(n), ...version }))],
    maxBytes: target.maxPayloadBytes,
  },
);

async function start(runId: string) {
  const ended = spec.type === 'command' && once(jobs, 'end');
  await target.start({ ...payload, runId }, { key: runId, repeated: false });
  await ended;
}

async function timeOf(work: () => Promise<unknown>) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

// A command doesn't keep its host alive.
setInterval(() => {}, 1000);
await measure(
  async () => {
    const [own, floor]: [number[], number[]] = [[], []];
    for (const n of range(0, starts)) {
      own.push(await timeOf(() => start(`start-${n}-id`)));
      floor.push(await timeOf(() => bare(JSON.stringify({ ...payload, runId: 'bare-call' }))));
    }
    return { own, floor };
  },
  async () => {
    const paths: string[] = [];
    for await (const { path } of readFiles(payload)) paths.push(path);
    assert.deepEqual(paths.sort(), range(0, files).map(pathOf).sort());
  },
);
