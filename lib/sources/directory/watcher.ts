import type { Stats } from 'node:fs';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../core/backoff.js';
import { folderOf, nameOf, SOURCE_ITSELF, sortPaths } from '../../core/file.js';
import { SECOND } from '../../core/time.js';
import { type DirectorySource, whyUnwatchable } from '../directory.js';
import type { Folder, Tree } from './tree.js';
import { identityOf, overflowListeners, Unwatchable, Watch } from './watches.js';

/** Calls come one at a time. After one throws, `relist` is called until it succeeds. */
export interface WatchListener {
  /** Something may have happened to the files at these paths. */
  look(paths: string[]): Promise<void>;
  /** Files may have gone unnamed, and after a `gap` in the events they may have come unnamed too. */
  relist(gap: boolean): Promise<void>;
  /** The system dropped events. A call to `relist` follows. */
  overflowed(): void;
  /** The watcher has stopped for good. */
  failed(why: string): void;
}

const LOOK_BATCH = 1000;
/** Past this many paths, a listing is cheaper than remembering them. */
const MOST_PENDING = 200_000;
/** A file that is being written raises an event for each write. They are gathered for this long. */
const WRITES_GATHER_MS = 50;
/** No watch tells of a root that is made, mounted over, or moved with its parent. */
const ROOT_CHECK_MS = 250;

/** Turns the operating system's events for a directory into paths to look at. */
export class DirectoryWatcher {
  #tree!: Tree;
  #top?: Watch;
  #rootIdentity = '';
  /** Names that came or went, which may be folders. */
  readonly #renamed = new Set<string>();
  readonly #changed = new Set<string>();
  /** Written to since `#gathering` began. */
  readonly #written = new Set<string>();
  #gathering?: NodeJS.Timeout;
  #rootCheck?: NodeJS.Timeout;
  #mustRewatch = false;
  #mustRelist = false;
  #busy = true;
  #closed = false;

  constructor(
    readonly source: DirectorySource,
    readonly listener: WatchListener,
  ) {}

  /** Resolves once every folder is watched. Throws with the reason if events can't be had. */
  async start(): Promise<void> {
    overflowListeners.add(this.#onOverflow);
    await this.#rewatch(false).catch((error: unknown) => {
      this.close();
      throw error;
    });
    if (!this.#closed) this.#rootCheck = setInterval(() => void this.#checkRoot(), ROOT_CHECK_MS).unref();
    void this.#work();
  }

  close(): void {
    this.#closed = true;
    overflowListeners.delete(this.#onOverflow);
    clearInterval(this.#rootCheck);
    clearTimeout(this.#gathering);
    this.#top?.close();
  }

  readonly #onEvent = ({ folder }: Watch, renamed: boolean, name?: string): void => {
    if (name === undefined || this.#renamed.size + this.#changed.size > MOST_PENDING) this.#startOver();
    else if (renamed) {
      this.#renamed.add(folder.path + name);
      // A watch reports the removal of its own folder under that folder's name.
      if (folder.real.endsWith(`/${name}/`)) this.#renamed.add(folder.path.slice(0, -1));
      this.#wake();
    } else {
      this.#written.add(folder.path + name);
      this.#gathering ??= setTimeout(() => {
        this.#gathering = undefined;
        for (const path of this.#written) this.#changed.add(path);
        this.#written.clear();
        this.#wake();
      }, WRITES_GATHER_MS);
    }
  };

  readonly #onOverflow = (): void => {
    this.listener.overflowed();
    this.#startOver();
  };

  async #checkRoot(): Promise<void> {
    const stats = await this.source.statRoot().catch(() => undefined);
    if (!this.#busy && identityOf(stats) !== this.#rootIdentity) this.#startOver();
  }

  #startOver(): void {
    this.#renamed.clear();
    this.#changed.clear();
    this.#mustRewatch = true;
    this.#wake();
  }

  #wake(): void {
    if (!this.#busy) void this.#work();
  }

  async #work(): Promise<void> {
    this.#busy = true;
    for (let failures = 0; ; ) {
      // Events that are already queued join this batch.
      await setImmediate();
      const due = this.#mustRewatch || this.#mustRelist || this.#renamed.size + this.#changed.size > 0;
      if (this.#closed || !due) break;
      try {
        await this.#step();
        failures = 0;
      } catch (error) {
        if (error instanceof Unwatchable) {
          this.close();
          return this.listener.failed(error.message);
        }
        this.#mustRewatch = true;
        await sleep(backoffMs(++failures, 0, 100, 5 * SECOND), undefined, { ref: false });
      }
    }
    this.#busy = false;
  }

  async #step(): Promise<void> {
    const gap = this.#mustRewatch;
    this.#mustRewatch = false;
    if (gap) await this.#rewatch(true);
    for (const path of take(this.#renamed)) await this.#follow(path);
    const paths = take(this.#changed);
    if (paths.length > 0) await this.listener.look(paths);
    if (!gap && !this.#mustRelist) return;
    this.#mustRelist = false;
    await this.listener.relist(gap);
  }

  async #rewatch(again: boolean): Promise<void> {
    const { tree, stats, share } = await this.source.survey();
    if (share) throw new Unwatchable(whyUnwatchable(share));
    const old = this.#top;
    const isNew = again && identityOf(stats) !== this.#rootIdentity;
    if (isNew && stats?.isFile()) this.#changed.add(SOURCE_ITSELF);
    this.#tree = tree;
    this.#rootIdentity = identityOf(stats);
    // New watches are set before old ones close, so that no event falls between them.
    this.#top = stats?.isDirectory() ? await this.#watch(tree.top, stats, isNew) : undefined;
    old?.close();
  }

  /** Brings the watches in line with whatever now has this name. */
  async #follow(path: string): Promise<void> {
    if (path === '') {
      const stats = await this.source.statRoot();
      if (!stats || !this.#top?.isOn(stats)) this.#startOver();
      return;
    }
    const name = nameOf(path);
    const above = folderOf(path).split('/').slice(0, -1);
    const parent = above.reduce((watch, step) => watch?.children.get(step), this.#top);
    const [stats] = parent ? await this.#tree.disk.stat([parent.folder.real + name]) : [];
    this.#changed.add(path);
    // Only a listing reports a name that is not UTF-8.
    if (!stats && name.includes('\ufffd')) this.#mustRelist = true;
    const old = parent?.children.get(name);
    if (!parent || (stats && old?.isOn(stats))) return;
    const folder = stats?.isDirectory() ? await this.#tree.enter(parent.folder, name) : undefined;
    if (folder && stats) parent.children.set(name, await this.#watch(folder, stats, true));
    else parent.children.delete(name);
    old?.close();
    // A folder that is moved away takes its files with it, and no event names them.
    if (old && identityOf(stats) !== identityOf(old.stats)) this.#mustRelist = true;
  }

  /** Each folder is watched before it is read, so that each of its files is either read or reported. */
  async #watch(folder: Folder, stats: Stats, isNew: boolean): Promise<Watch> {
    const watch = new Watch(folder, stats, this.#onEvent);
    try {
      const names: string[] = [];
      const folders = await this.#tree.read(folder, (name) => {
        if (isNew && names.length <= MOST_PENDING) names.push(name);
      });
      // In the disk's own order, each commit of their records would rewrite pages all over the ledger.
      for (const name of sortPaths(names)) {
        if (this.#changed.add(folder.path + name).size > MOST_PENDING) this.#startOver();
      }
      for (const [name, child] of folders) {
        const [found] = await this.#tree.disk.stat([child.real]);
        if (found && !this.#closed) watch.children.set(name, await this.#watch(child, found, isNew));
      }
    } catch (error) {
      if (error instanceof Unwatchable) {
        watch.close();
        throw error;
      }
      // The listing will meet the same trouble, and report it.
      this.#mustRelist = true;
      watch.complete = false;
    }
    if (this.#closed) watch.close();
    return watch;
  }
}

function take(pending: Set<string>): string[] {
  const taken: string[] = [];
  for (const path of pending) {
    pending.delete(path);
    if (taken.push(path) === LOOK_BATCH) break;
  }
  return taken;
}
