import type { Stats } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { pMapIterable } from 'p-map';
import { comparePaths, type FileInfo, SOURCE_ITSELF } from '../core/file.js';
import { keyOf } from '../core/run.js';
import type { SourceSpec } from '../core/trigger.js';
import type { Finding, Finishing, Inspection, ListRange, Page, Source } from '../engine/source.js';
import { absent, type Disk, localDisk, PatientDisk, takeTurns } from './directory/disk.js';
import { type FileStats, holds, moveVersion, readTails, removeVersion, versionOf } from './directory/files.js';
import { isShared, type Mount, mountsAt } from './directory/mounts.js';
import { statAside } from './directory/stat-thread.js';
import { Tree } from './directory/tree.js';
import { openForWriting } from './directory/writers.js';

const PAGES_WORTH_A_THREAD = 4;
const PAGES_AHEAD = 4;

export interface DirectoryOptions {
  /** The real path of a folder to leave out: the host's own state. */
  skip?: string;
  /** Told of a file that can't be delivered because its name is not UTF-8. */
  onBadName?(key: string): void;
}

/** What the root is at this moment. */
export interface Survey {
  tree: Tree;
  /** Absent when the root is missing. */
  stats?: Stats;
  volume?: string;
  /** A mount at or below the root whose changes the operating system may not hear of. */
  share?: Mount;
}

export function open(spec: SourceSpec): Source {
  return new DirectorySource(spec);
}

/** A folder on this machine, or one mounted on it. */
export class DirectorySource implements Source {
  readonly root: string;
  readonly #patient = new PatientDisk();
  /** As of the last survey. */
  #disk?: Disk;
  #wasFile = false;

  constructor(
    readonly spec: SourceSpec,
    readonly options: DirectoryOptions = {},
  ) {
    this.root = spec.root || '/';
  }

  async *list({ folder, after = '' }: ListRange): AsyncIterable<Page> {
    const { tree, stats, volume } = await this.survey();
    if (!this.#requireRoot(stats)?.isDirectory()) {
      const wanted = folder === '' && comparePaths(SOURCE_ITSELF, after) > 0;
      yield { files: wanted && stats?.isFile() ? [this.#describe(SOURCE_ITSELF, stats, stats)] : [], volume };
      return;
    }
    const describePage = async (paths: string[], page: number): Promise<Page> => {
      const places = paths.map((path) => tree.top.real + path);
      const aside = tree.disk === localDisk && page >= PAGES_WORTH_A_THREAD;
      const found = await (aside ? statAside(places) : tree.disk.stat(places));
      const [root] = await tree.disk.stat([this.root]);
      if (!root || root.dev !== stats?.dev || root.ino !== stats.ino) {
        throw new Error(`The folder ${this.root} was removed or replaced while it was being listed.`);
      }
      const files: FileInfo[] = [];
      paths.forEach((path, index) => {
        const file = found[index];
        if (file?.isFile()) files.push(this.#describe(path, file, root));
        else if (!file && path.includes('\ufffd')) this.options.onBadName?.(keyOf(this.spec, path));
      });
      return { files, volume };
    };
    // A share's calls wait in the thread pool, which more than one page at a time would fill.
    const concurrency = tree.disk === localDisk ? PAGES_AHEAD : 1;
    yield* pMapIterable(tree.pages(folder, after), describePage, { concurrency });
  }

  async stat(paths: readonly string[]): Promise<(FileInfo | undefined)[]> {
    const found = await this.#statAll(paths.map((path) => keyOf(this.spec, path)));
    const root = this.#requireRoot(await this.statRoot());
    return paths.map((path, index) =>
      root && found[index]?.isFile() ? this.#describe(path, found[index], root) : undefined,
    );
  }

  async inspect(files: readonly Inspection[]): Promise<Finishing[]> {
    await this.#requireAnswer();
    const keys = files.map(({ file }) => keyOf(this.spec, file.path));
    const open = await openForWriting(keys);
    const results: Finishing[] = [];
    for (const [index, inspection] of files.entries()) {
      const key = keys[index] as string;
      // A writer may have added the rest, and closed the file, since this version was seen.
      const finished = !open[index] && holds(key, inspection.file);
      const { tail, appended } = finished || inspection.delivered ? readTails(key, inspection) : {};
      results.push({ open: !finished, tail: finished ? tail : undefined, appended });
      await takeTurns();
    }
    return results;
  }

  async remove(file: FileInfo): Promise<void> {
    if (await this.#mayTake(file)) removeVersion(keyOf(this.spec, file.path), file);
  }

  async move(file: FileInfo, key: string): Promise<void> {
    if (await this.#mayTake(file)) await moveVersion(keyOf(this.spec, file.path), file, key);
  }

  async check(): Promise<Finding[]> {
    const { share } = await this.survey();
    if (!share) return [{ level: 'ok', message: 'It is on a local disk, whose changes the operating system reports.' }];
    const fix = 'Set pollInterval to how soon a new file must be noticed.';
    return [{ level: 'warning', message: `It must be polled: ${whyUnwatchable(share)}.`, fix }];
  }

  async probe(): Promise<'folder' | 'file' | undefined> {
    const stats = await this.statRoot();
    return stats && (stats.isDirectory() ? 'folder' : 'file');
  }

  async statRoot(): Promise<Stats | undefined> {
    return (await this.#statAll([this.root]))[0];
  }

  /** Looks afresh each time, since mounts come and go. */
  async survey(): Promise<Survey> {
    const real = (await this.#patient.call(this.root, () => realpath(this.root).catch(absent))) ?? this.root;
    const mounts = await mountsAt(real);
    const share = mounts.find(isShared);
    const disk = share ? this.#patient : localDisk;
    this.#disk = disk;
    const stats = await this.statRoot();
    // Device numbers change from one mount or boot to the next, so they are the last resort.
    const volume = mounts[0] ? `${mounts[0].type} at ${mounts[0].point}` : stats?.dev.toString();
    return { tree: new Tree(disk, real, this.options.skip), stats, volume, share };
  }

  async #statAll(keys: string[]): Promise<(Stats | undefined)[]> {
    return (this.#disk ?? (await this.survey()).tree.disk).stat(keys);
  }

  /** A missing folder is never taken for an emptied one. A source that is one file may come and go. */
  #requireRoot(stats: Stats | undefined): Stats | undefined {
    if (stats) this.#wasFile = stats.isFile() && this.spec.mayBeFile;
    if (this.#wasFile || stats?.isDirectory()) return stats;
    const problem = stats ? 'is not a folder' : 'does not exist';
    throw new Error(`${this.root} ${problem}. Create the folder, mount it, or correct the source.`);
  }

  /** Blocking calls go to a share only when it has just answered. */
  async #requireAnswer(): Promise<void> {
    if (this.#disk !== localDisk) await this.statRoot();
  }

  async #mayTake(file: FileInfo): Promise<boolean> {
    await takeTurns();
    return (await this.stat([file.path]))[0] !== undefined;
  }

  #describe(path: string, stats: FileStats, root: Stats): FileInfo {
    const { size, modifiedAt } = versionOf(stats);
    // Copying can keep a file's mtime, but not its ctime. A share's times are from another machine's clock.
    if (this.#disk !== localDisk) return { path, size, modifiedAt };
    // Renaming a folder sets its ctime past its mtime, and leaves those of its files as they were.
    const movedAt = root.ctimeMs > root.mtimeMs ? root.ctimeMs : 0;
    return { path, size, modifiedAt, appearedAt: Math.floor(Math.max(stats.ctimeMs, movedAt)) };
  }
}

export function whyUnwatchable({ point, type }: Mount): string {
  return `${point} is a ${type} mount, where other machines' changes raise no events`;
}
