// What every suite shares: the shape of a result, and a way to run one contender in a process of its own.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { packagePath } from '../lib/package-path.js';

export interface Result {
  work: string;
  unit: string;
  /** @default lower is better */
  higherIsBetter?: boolean;
  landfall: number;
  /** What Landfall's own figure should reach. */
  goal?: number;
  peers?: Peer[];
}

export interface Peer {
  name: string;
  value: number;
  /** How many times better Landfall should be. "Within 1.25×" is 1 / 1.25. */
  goal?: number;
}

export interface SuiteOptions {
  /** Scales the inputs: 1 is the published size. */
  scale: number;
}

export interface Usage {
  ms: number;
  cpuMs: number;
  peakMb: number;
}

export const run = promisify(execFile);

/** The command line, as `npm run build` leaves it. */
export const CLI = packagePath('dist/bin/landfall.js');

export const nodeFlags = () =>
  process.env.BENCH_PROFILE ? ['--cpu-prof', `--cpu-prof-dir=${packagePath('.cache/bench')}`] : [];

const bundles = new Map<string, Promise<string>>();

/** Bundled first, so that no compiler counts in its time or memory. */
export function bundle(name: string) {
  const outdir = packagePath(`.cache/bench/${basename(name)}`);
  const building =
    bundles.get(name) ??
    build({
      entryPoints: { index: packagePath(`bench/contenders/${name}.ts`) },
      outdir,
      bundle: true,
      // As in the product's own build, what is imported lazily stays lazy.
      splitting: true,
      format: 'esm',
      platform: 'node',
      packages: 'external',
    }).then(() => join(outdir, 'index.js'));
  bundles.set(name, building);
  return building;
}

/** Runs bench/contenders/<name>.ts, which gets `input` from `given()` and answers through `measure()`. */
export async function contend<Extra = object>(name: string, input: object, env: object = {}): Promise<Usage & Extra> {
  const args = [...nodeFlags(), await bundle(name), JSON.stringify(input)];
  const { stdout } = await run(process.execPath, args, { env: { ...process.env, ...env }, maxBuffer: 2 ** 28 });
  return JSON.parse(stdout.trimEnd().split('\n').at(-1)!);
}

/** Has the contenders take turns, and answers with each one's run of median time. */
export async function inTurns<const Each extends (() => Promise<Usage>)[]>(contenders: Each, turns = 3) {
  const runs = contenders.map((): Usage[] => []);
  for (let turn = 0; turn < turns; turn++) {
    for (const [index, contender] of contenders.entries()) runs[index]!.push(await contender());
  }
  return runs.map((each) => each.sort((a, b) => a.ms - b.ms)[turns >> 1]) as { [Index in keyof Each]: Usage };
}

/** Runs a contender that prints the loopback port on which it listens, for as long as `work` takes. */
export async function withServer<T>(name: string, input: object, work: (endpoint: string) => Promise<T>) {
  const args = [await bundle(name), JSON.stringify(input)];
  const server = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    return await work(`http://127.0.0.1:${Number(await once(server.stdout, 'data'))}`);
  } finally {
    server.kill();
    await once(server, 'exit');
  }
}

export async function inTempDir<T>(work: (dir: string) => Promise<T>, parent = tmpdir()) {
  const dir = mkdtempSync(join(parent, 'landfall-bench-'));
  try {
    return await work(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

export function percentile(values: number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;
}

export const count = (n: number) => n.toLocaleString('en-US');
