import { comparePaths, sortPaths } from '../../core/file.js';

const RUN_LENGTH = 32_768;

/**
 * Sorts the names in a folder of any size. They are sorted in runs, each then packed into one string, and merged as
 * they are read: a million names take little more memory than their characters, and no sort blocks for long.
 */
export class SortedNames implements Iterable<string> {
  #loose: string[] = [];
  readonly #packed: string[] = [];

  add(name: string): void {
    if (this.#loose.push(name) < RUN_LENGTH) return;
    this.#packed.push(sortPaths(this.#loose).join('\0'));
    this.#loose = [];
  }

  [Symbol.iterator](): Iterator<string> {
    return merge([sortPaths(this.#loose).values(), ...this.#packed.map(unpack)]);
  }
}

function* unpack(run: string): Iterator<string> {
  for (let start = 0; start < run.length; ) {
    const found = run.indexOf('\0', start);
    const end = found < 0 ? run.length : found;
    yield run.slice(start, end);
    start = end + 1;
  }
}

function merge(runs: Iterator<string>[]): Iterator<string> {
  if (runs.length === 1) return runs[0] as Iterator<string>;
  const half = runs.length >> 1;
  return mergeTwo(merge(runs.slice(0, half)), merge(runs.slice(half)));
}

function* mergeTwo(left: Iterator<string>, right: Iterator<string>): Iterator<string> {
  let [a, b] = [left.next(), right.next()];
  while (!a.done || !b.done) {
    if (b.done || (!a.done && comparePaths(a.value, b.value) <= 0)) {
      yield a.value;
      a = left.next();
    } else {
      yield b.value;
      b = right.next();
    }
  }
}
