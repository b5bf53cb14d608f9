// The engine on a store of the benchmark's choice, with a target that checks what it is given.
import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseTrigger } from '../../lib/config/index.js';
import { deploy, EventRouter, handleWake, type Ports, type Store, setDetection } from '../../lib/engine/index.js';
import { LocalTimers } from '../../lib/local/timers.js';

const trigger = (name: string, options: object) =>
  parseTrigger(
    name,
    {
      source: 's3://landing/in/',
      target: { type: 'lambda', functionName: 'job' },
      reconcileInterval: 'never',
      ...options,
    },
    { baseDir: '.', host: 'aws' },
  );

/** Names as a busy feed has them: dated folders, and a long shared start. */
export const pathOf = (n: number) =>
  `dt=2027-01-${String(1 + (n % 28)).padStart(2, '0')}/part-${String(n).padStart(8, '0')}.parquet`;

/** Each file's name ends in a number of its own. */
const NUMBERED_PATH = /"path":"[^"]*?(\d+)\.\w+"/g;
const MOST_FILES = 10_000_000;

export class Rig {
  /** Whether the file with each number has been in a run. A byte each, so that the check takes little memory. */
  readonly #delivered = new Uint8Array(MOST_FILES);
  #repeats = 0;
  readonly timers = new LocalTimers((wake) => handleWake(this.ports, wake));
  readonly ports: Ports;
  readonly router: EventRouter;
  runs = 0;
  files = 0;

  constructor(store: Store, { startMs = 0 } = {}) {
    const deliver = (json: string) => {
      for (const [, number] of json.matchAll(NUMBERED_PATH)) {
        this.files++;
        this.#repeats += this.#delivered[Number(number)] ?? 1;
        this.#delivered[Number(number)] = 1;
      }
    };
    this.ports = {
      store,
      clock: { now: Date.now, sleep },
      timers: this.timers,
      manifests: {
        async write(_, runId, text) {
          for await (const lines of text) deliver(lines);
          return runId;
        },
      },
      source: async () => ({ async *list() {}, stat: async (paths) => paths.map(() => undefined) }),
      target: async () => ({
        maxPayloadBytes: 256_000,
        start: async ({ runId, files, manifest }) => {
          if (startMs > 0) await sleep(startMs);
          if (!manifest) deliver(JSON.stringify(files));
          this.runs++;
          return { id: runId };
        },
      }),
      select: async (_, items) => items,
      notify: async () => {},
      report: (activity) => assert(activity.type !== 'incident:opened', JSON.stringify(activity)),
      random: Math.random,
      limits: { sliceMs: 45_000, claimMs: 190_000, skewMs: 1000, definitionsTtlMs: 0 },
    };
    this.router = new EventRouter(this.ports);
  }

  async deploy(definitions: Record<string, object>) {
    const triggers = Object.entries(definitions).map(([name, options]) => trigger(name, options));
    const { readyAt } = await deploy(this.ports, triggers);
    for (const { name } of triggers) await setDetection(this.ports, name, '', { mode: 'events', why: 'benchmark' });
    await sleep(readyAt - Date.now() + 100);
    await this.timers.idle();
  }

  async land(paths: string[], folder = 'in') {
    const at = Date.now();
    const change = { size: 1024, modifiedAt: at, etag: '9dd4e461268c8034f5c8564e155c67a6' };
    const events = paths.map((path) => ({ container: 's3://landing', key: `${folder}/${path}`, at, change }));
    assert.equal((await this.router.ingest(events)).size, 0);
  }

  async until(files: number) {
    while (this.files < files) await sleep(2);
  }

  async checkEachOnce(files: number) {
    await this.until(files);
    await this.timers.idle();
    assert.equal(this.files, files);
    assert.equal(this.#repeats, 0);
  }
}

/** Calls `before` ahead of each of the store's calls. */
export function aroundStore(store: Store, before: () => unknown): Store {
  return {
    shards: store.shards,
    maxWrites: store.maxWrites,
    get: async (keys) => Promise.resolve(before()).then(() => store.get(keys)),
    scan: async (pk, range) => Promise.resolve(before()).then(() => store.scan(pk, range)),
    commit: async (writes) => Promise.resolve(before()).then(() => store.commit(writes)),
  };
}

export const range = (from: number, length: number) => Array.from({ length }, (_, index) => from + index);
