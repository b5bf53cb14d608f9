import pMap, { pMapIterable } from 'p-map';
import { messageOf } from '../core/errors.js';
import { sameWrite } from '../core/evidence.js';
import { comparePaths, type FileInfo, SOURCE_ITSELF } from '../core/file.js';
import { keyOf, sourceUrl } from '../core/run.js';
import type { SourceSpec } from '../core/trigger.js';
import type { Finding, ListRange, Page, Source } from '../engine/source.js';
import { nameForCopy } from './move-names.js';

/** A bucket or a container. It speaks of keys: a file's `path` is its whole key. */
export interface ObjectStore {
  /** The keys that start with `prefix`, in order from page to page. It may leave out those up to `after`. */
  list(prefix: string, after: string | undefined): AsyncIterable<Page>;
  /** `undefined` only if the bucket is there and the object is not. */
  stat(key: string): Promise<FileInfo | undefined>;
  /** Both fail with status 412 unless the object is still that version. */
  delete(object: FileInfo): Promise<void>;
  copy(object: FileInfo, to: string): Promise<void>;
  check(): Promise<Finding[]>;
}

export interface Login {
  /** Nothing, where the SDK finds its own credentials. */
  secret(): Promise<string | undefined>;
  open(secret: string | undefined): Promise<ObjectStore>;
}

/** What Azure and Google have in common. */
export class ObjectStoreSource implements Source {
  private last?: { secret?: string; store: ObjectStore };

  constructor(
    private readonly spec: SourceSpec,
    private readonly login: Login,
  ) {}

  async *list({ folder, after }: ListRange): AsyncIterable<Page> {
    const top = keyOf(this.spec, '');
    const startAfter = after === undefined || after === SOURCE_ITSELF ? undefined : top + after;
    try {
      const store = await this.open();
      const itself = this.spec.mayBeFile && folder === '' && !after && (await store.stat(this.spec.root));
      let first = itself ? [{ ...itself, path: SOURCE_ITSELF }] : [];
      for await (const page of readAhead(store.list(top + folder, startAfter))) {
        const files = page.files
          .filter(({ path }) => !path.endsWith('/') && (!startAfter || comparePaths(path, startAfter) > 0))
          .map((file) => ({ ...file, path: file.path.slice(top.length) }))
          .sort((a, b) => comparePaths(a.path, b.path));
        yield first.length > 0 ? { files: [...first, ...files] } : { ...page, files };
        first = [];
      }
    } catch (error) {
      throw this.explain(error);
    }
  }

  stat(paths: readonly string[]): Promise<(FileInfo | undefined)[]> {
    return this.use((store) => {
      const statPath = async (path: string): Promise<FileInfo | undefined> => {
        const object = await store.stat(keyOf(this.spec, path));
        return object && { ...object, path };
      };
      return pMap(paths, statPath, { concurrency: 16 });
    });
  }

  remove(file: FileInfo): Promise<void> {
    return this.ifUnchanged(file, (store, object) => store.delete(object));
  }

  move(file: FileInfo, key: string): Promise<void> {
    return this.ifUnchanged(file, async (store, object) => {
      const to = await nameForCopy(key, file, async (name) => (await store.stat(name)) !== undefined);
      if (to !== undefined) await store.copy(object, to);
      await store.delete(object);
    });
  }

  /** A folder is the start of some key, such as its own placeholder. */
  probe(): Promise<'folder' | undefined> {
    return this.use(async (store) => {
      for await (const { files } of store.list(keyOf(this.spec, ''), undefined)) {
        if (files.length > 0 || this.spec.root === '') return 'folder';
      }
      return undefined;
    });
  }

  check(): Promise<Finding[]> {
    return this.use((store) => store.check());
  }

  private ifUnchanged(file: FileInfo, act: (store: ObjectStore, object: FileInfo) => Promise<void>): Promise<void> {
    return this.use(async (store) => {
      const key = keyOf(this.spec, file.path);
      const object = await store.stat(key);
      if (!object || !sameWrite(object, file)) return;
      await act(store, object).catch(async (error) => {
        const overtaken = statusOf(error) === 412 || (statusOf(error) === 404 && !(await store.stat(key)));
        if (!overtaken) throw error;
      });
    });
  }

  private async use<Result>(work: (store: ObjectStore) => Promise<Result>): Promise<Result> {
    try {
      return await work(await this.open());
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** The secret is read for each use, so that a rotation is followed. */
  private async open(): Promise<ObjectStore> {
    const secret = await this.login.secret();
    if (!this.last || this.last.secret !== secret) this.last = { secret, store: await this.login.open(secret) };
    return this.last.store;
  }

  private explain(error: unknown): Error {
    const status = statusOf(error);
    const denied = status === 401 || status === 403;
    const fix = denied ? ' Check the credentials and their role.' : status === 404 ? ' Correct the URL.' : '';
    return new Error(`Can't use ${sourceUrl(this.spec)}: ${reasonOf(error)}${fix}`);
  }
}

/** The next page is fetched while the caller compares this one with the ledger. */
function readAhead(pages: AsyncIterable<Page>): AsyncIterable<Page> {
  return pMapIterable(pages, (page) => page, { concurrency: 1, backpressure: 1 });
}

/** The HTTP status in an error from either SDK. */
export function statusOf(error: unknown): unknown {
  const { statusCode, code } = error as { statusCode?: number; code?: unknown };
  return statusCode ?? code;
}

/** An SDK's error as one sentence. A query is cut from any URL in it, since a signature may be there. */
export function reasonOf(error: unknown): string {
  const [line = ''] = messageOf(error).split('\n');
  const status = statusOf(error);
  const reason = line === 'RestError' ? `The service answered ${status}` : line;
  return reason.replace(/(https?:\/\/[^\s?]+)\?\S+/g, '$1').replace(/[.\s]*$/, '.');
}
