// Runs the built command line, and times it from outside.
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { CLI, nodeFlags, percentile, run } from '../harness.js';

/** Milliseconds, by what was done. */
export type Times = Record<string, number>;

/** Makes an input of this size in an empty folder, and times the commands that it bears on. */
export type Scene = (size: number, cli: Cli) => Promise<Times>;

const MOST_ROUNDS = 3;
const ROUNDS_FOR_MS = 1000;

/** `attempt` answers with its own time, so that its check is left out. A slow one is made only once. */
export async function median(attempt: () => Promise<number>) {
  const times: number[] = [];
  for (const until = Date.now() + ROUNDS_FOR_MS; times.length < MOST_ROUNDS && Date.now() < until; ) {
    times.push(await attempt());
  }
  return percentile(times, 0.5);
}

export class Cli {
  /** Commands run in `dir`, where they find their state and their config. */
  constructor(
    readonly dir: string,
    private readonly env: object,
  ) {}

  async text(args: string[]) {
    const began = performance.now();
    const { stdout } = await run(process.execPath, this.argv(args), { ...this.options, maxBuffer: 2 ** 29 });
    return { ms: performance.now() - began, stdout };
  }

  /** For a command that changes what it works on. */
  async once(args: string[], holds: (answer: any) => boolean) {
    const { ms, stdout } = await this.text([...args, '--json']);
    assert(holds(JSON.parse(stdout)), `${args.join(' ')}: ${stdout.slice(0, 1000)}`);
    return ms;
  }

  often(args: string[], holds: (answer: any) => boolean) {
    return median(() => this.once(args, holds));
  }

  /** Runs a command that goes on until it is stopped, for as long as `work` reads its lines. */
  async during<T>(args: string[], work: (lines: Record<'stdout' | 'stderr', Lines>) => Promise<T>) {
    const child = spawn(process.execPath, this.argv(args), this.options);
    const closed = once(child, 'close');
    try {
      return await work({ stdout: new Lines(child.stdout), stderr: new Lines(child.stderr) });
    } finally {
      child.kill('SIGINT');
      await closed;
    }
  }

  private argv(args: string[]) {
    return [...nodeFlags(), CLI, ...args];
  }

  private get options() {
    return { cwd: this.dir, env: { ...process.env, ...this.env } };
  }
}

export class Lines {
  private readonly unread: string[] = [];
  private readonly reader;
  private readonly ended;

  constructor(input: NodeJS.ReadableStream) {
    this.reader = createInterface({ input }).on('line', (line) => this.unread.push(line));
    this.ended = once(this.reader, 'close').then(() => 'ended');
  }

  /** The next line that matches. */
  async next(pattern = /./) {
    for (let last = ''; ; ) {
      const woken = this.unread.length === 0 && (await Promise.race([once(this.reader, 'line'), this.ended]));
      assert(woken !== 'ended', `The command ended with no ${pattern}, after: ${last}`);
      last = this.unread.shift()!;
      if (pattern.test(last)) return last;
    }
  }
}

export function assertEachOnce(names: string[], expected: number) {
  assert.deepEqual([names.length, new Set(names).size], [expected, expected]);
}
