// The two commands that go on running.
import assert from 'node:assert';
import { readFileSync } from 'node:fs';
import type { Run } from '../../lib/core/run.js';
import { assertEachOnce, type Cli, type Lines, median } from './cli.js';

export function urlsIn({ files, truncated, manifest }: Run): string[] {
  const lines = truncated ? readFileSync(manifest!, 'utf8').trimEnd().split('\n') : undefined;
  return (lines?.map((line) => JSON.parse(line)) ?? files).map(({ url }) => url);
}

export async function awaitWatching(stderr: Lines, triggers: number) {
  for (let n = 0; n < triggers; n++) await stderr.next(/ watching /);
}

/** Reads the runs that `watch` prints until they hold so many files, each once. */
export async function awaitDelivery(stdout: Lines, files: number) {
  const runs: string[][] = [];
  for (let seen = 0; seen < files; seen += runs.at(-1)!.length) runs.push(urlsIn(JSON.parse(await stdout.next())));
  assertEachOnce(runs.flat(), files);
}

interface Watching {
  triggers?: number;
  /** Called once it is watching. */
  land?(): void;
  /** How many files it must then print, each once. */
  delivers?: number;
}

/** The time until `watch` has said of each trigger that it is watching. */
export function timeWatch(cli: Cli, args: string[], { triggers = 1, land, delivers = 0 }: Watching = {}) {
  const began = performance.now();
  return cli.during(['watch', ...args], async ({ stdout, stderr }) => {
    await awaitWatching(stderr, triggers);
    const ms = performance.now() - began;
    land?.();
    await awaitDelivery(stdout, delivers);
    return ms;
  });
}

/** The time of one request from the page, to a `ui` that is already running. */
export function timeApi(cli: Cli, [name, ...args]: string[], holds: (answer: any) => boolean) {
  return cli.during(['ui'], async ({ stdout }) => {
    const [origin, key] = (await stdout.next()).split('/#key=');
    const request = { method: 'POST', headers: { authorization: `Bearer ${key}` }, body: JSON.stringify(args) };
    return median(async () => {
      const began = performance.now();
      const text = await (await fetch(`${origin}/api/${name}`, request)).text();
      const ms = performance.now() - began;
      assert(holds(JSON.parse(text)), `${name}: ${text.slice(0, 1000)}`);
      return ms;
    });
  });
}
