import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { range } from '../contenders/engine.js';
import { contend, count, inTempDir, inTurns, type Result, type SuiteOptions } from '../harness.js';

/** Each names the folder of the nth file. */
const usual = (n: number) => `site-${Math.floor(n / 10_000)}/day-${Math.floor(n / 200) % 50}`;
const deep = (n: number) => [`branch-${Math.floor(n / 500)}`, ...range(0, Math.floor(n / 5) % 100)].join('/');

const TREES = [
  { files: 100_000, shape: '', folderOf: usual },
  { files: 1_000_000, shape: '', folderOf: usual, turns: 1 },
  { files: 100_000, shape: ', up to 100 folders deep', folderOf: deep, turns: 1, otherShape: true },
  { files: 100_000, shape: ' in one folder', folderOf: () => '', turns: 1, otherShape: true },
];

function plant(root: string, files: number, folderOf: (n: number) => string) {
  for (let n = 0; n < files; n++) {
    if (n === 0 || folderOf(n) !== folderOf(n - 1)) mkdirSync(`${root}/${folderOf(n)}`, { recursive: true });
    writeFileSync(`${root}/${folderOf(n)}/reading-${n}.csv`, '');
  }
  // Or the first contender to sync the disk would pay for the planting.
  execFileSync('sync');
}

export default async function ({ scale }: SuiteOptions): Promise<Result[]> {
  const results: Result[] = [];
  for (const { shape, folderOf, turns, otherShape, ...tree } of TREES) {
    const files = tree.files * scale;
    const [walk, first, again, chokidar] = await inTempDir((dir) => {
      const [root, stateDir] = [`${dir}/inbox`, `${dir}/state`];
      plant(root, files, folderOf);
      const start = () => contend('watch', { source: root, stateDir, files });
      const startAfresh = () => {
        rmSync(stateDir, { recursive: true, force: true });
        return start();
      };
      const scan = () => contend('chokidar', { root, files }, { NODE_OPTIONS: '--max-old-space-size=16000' });
      return inTurns([() => contend('walk', { root, files }), startAfresh, start, scan], turns);
    });
    for (const [what, { ms, peakMb }] of [['First start', first] as const, ['Restart', again] as const]) {
      const work = `${what} over ${count(files)} files${shape}`;
      const peers = [
        { name: 'chokidar', value: chokidar.ms / 1000, goal: 2 },
        { name: 'A bare walk with stat', value: walk.ms / 1000, goal: 1 / 2 },
      ];
      const memory = [{ name: 'chokidar', value: chokidar.peakMb, goal: 2 }];
      results.push({ work, unit: 's', landfall: ms / 1000, peers });
      if (!otherShape) results.push({ work: `${work}: memory`, unit: 'MB', landfall: peakMb, peers: memory });
    }
  }
  return results;
}
