import { Worker } from 'node:worker_threads';
import { SECOND } from '../../core/time.js';
import { statNow } from './disk.js';
import type { FileStats } from './files.js';

// Three numbers for each regular file, which cross far quicker than objects do. Anything else is left as NaN.
const WORKER = `
const { statSync } = require('node:fs');
const { parentPort } = require('node:worker_threads');
parentPort.on('message', (joined) => {
  const paths = joined.split('\\0');
  const numbers = new Float64Array(3 * paths.length).fill(NaN);
  paths.forEach((path, index) => {
    try {
      const stats = statSync(path);
      if (stats.isFile()) numbers.set([stats.size, stats.mtimeMs, stats.ctimeMs], 3 * index);
    } catch {}
  });
  parentPort.postMessage(numbers, [numbers.buffer]);
});`;

const IDLE_MS = SECOND;

const isFile = (): boolean => true;

let thread: StatThread | undefined;

/**
 * Looks at a local disk's files on a second thread, which all listings share. That is half of a long listing's work,
 * and Node's own thread pool costs the caller more than it saves.
 */
export async function statAside(paths: readonly string[]): Promise<(FileStats | undefined)[]> {
  thread ??= new StatThread();
  const numbers = await thread.ask(paths);
  return paths.map((path, index) => {
    const size = numbers[3 * index] as number;
    // What is missing or refused gets a second look here, where its error can be judged.
    if (Number.isNaN(size)) return statNow(path);
    return { size, mtimeMs: numbers[3 * index + 1] as number, ctimeMs: numbers[3 * index + 2] as number, isFile };
  });
}

class StatThread {
  readonly #worker = new Worker(WORKER, { eval: true, execArgv: [] });
  readonly #asked: { resolve(numbers: Float64Array): void; reject(error: Error): void }[] = [];
  #idle?: NodeJS.Timeout;

  constructor() {
    this.#worker.on('message', (numbers: Float64Array) => {
      this.#asked.shift()?.resolve(numbers);
      if (this.#asked.length > 0) return;
      this.#worker.unref();
      this.#idle = setTimeout(() => this.#end(), IDLE_MS).unref();
    });
    this.#worker.on('error', (error) => {
      this.#end();
      for (const { reject } of this.#asked) reject(error);
    });
  }

  ask(paths: readonly string[]): Promise<Float64Array> {
    clearTimeout(this.#idle);
    this.#worker.ref();
    this.#worker.postMessage(paths.join('\0'));
    return new Promise((resolve, reject) => this.#asked.push({ resolve, reject }));
  }

  #end(): void {
    if (thread === this) thread = undefined;
    void this.#worker.terminate();
  }
}
