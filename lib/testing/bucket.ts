import { bisect } from '../core/bisect.js';
import { comparePaths, type FileInfo, SOURCE_ITSELF, sortPaths } from '../core/file.js';
import { digest } from '../core/hash.js';
import { keyOf } from '../core/run.js';
import type { SourceSpec } from '../core/trigger.js';
import type { Clock } from '../engine/ports.js';
import type { Finishing, Inspection, ListRange, Page, Source, SourceEvent } from '../engine/source.js';
import { moveNames } from '../sources/move-names.js';

/** One write of a file. */
export interface Upload {
  /**
   * Stands for its bytes: two writes with the same content have the same ETag.
   * @default something that no other write has
   */
  content?: string;
  /**
   * In bytes.
   * @default the length of `content`, or 1,024
   */
  size?: number;
  /**
   * The time that listings show, which for a multipart upload is when it began.
   * @default now
   */
  modifiedAt?: Date | number;
  /**
   * In a directory: whether the writer still has it open.
   * @default false
   */
  open?: boolean;
}

export interface StoredFile extends Omit<FileInfo, 'path'> {
  /** Names the write that began it. Appending keeps it. */
  lineage: string;
  open: boolean;
}

type Traits = Pick<SourceSpec, 'container' | 'writtenInPlace' | 'timeStepMs'>;

/** After this many changes that no listing has seen, one sort is cheaper than keeping the keys in order. */
const MOST_KEYS_KEPT_IN_ORDER = 1000;

/** A bucket, a server or a disk, in memory. Each change answers with the notification that it causes. */
export class Bucket {
  /** While it is set, every call of its sources throws this. */
  failure?: Error;
  pageSize = 1000;
  /** Whether writes have version ids, and keep what they replace. */
  versioned = false;
  /** Told of the changes that Landfall makes. */
  onTidy?: (event: SourceEvent) => void;
  readonly #files = new Map<string, StoredFile>();
  readonly #earlier = new Map<string, StoredFile[]>();
  #sorted: string[] | undefined;
  #unlistedChanges = 0;
  #changes = 0;

  constructor(
    readonly traits: Traits,
    private readonly clock: Pick<Clock, 'now'>,
  ) {}

  get(key: string): StoredFile | undefined {
    return this.#files.get(key);
  }

  keys(): readonly string[] {
    return [...this.#sortedKeys()];
  }

  put(key: string, upload: Upload = {}, lineage = String(this.#changes)): SourceEvent {
    const { writtenInPlace, timeStepMs } = this.traits;
    const { content, size = content === undefined ? 1024 : Buffer.byteLength(content), open = false } = upload;
    const now = this.clock.now();
    const modifiedAt = Math.floor(Number(upload.modifiedAt ?? now) / timeStepMs) * timeStepMs;
    const etag = writtenInPlace ? undefined : content === undefined ? `w${this.#changes}` : digest(content, 32);
    const versionId = this.versioned ? `v${this.#changes}` : undefined;
    const replaced = this.#files.get(key);
    if (replaced && this.versioned) this.#earlier.set(key, [...(this.#earlier.get(key) ?? []), replaced]);
    const appearedAt = writtenInPlace ? now : modifiedAt;
    this.#set(key, { size, modifiedAt, etag, versionId, appearedAt, lineage, open });
    return this.#event(key, writtenInPlace ? 'ask' : { size, modifiedAt: now, etag, versionId });
  }

  append(key: string, { size = 1024, open }: Pick<Upload, 'size' | 'open'> = {}): SourceEvent {
    const file = this.#files.get(key);
    return this.put(key, { size: (file?.size ?? 0) + size, open }, file?.lineage);
  }

  delete(key: string): SourceEvent {
    this.#earlier.delete(key);
    this.#set(key, undefined);
    return this.#event(key, this.traits.writtenInPlace ? 'ask' : 'deleted');
  }

  /** Removes one version for good. If it was the current one, the one before it comes into view. */
  deleteVersion(key: string, which: 'current' | 'oldest'): SourceEvent {
    const earlier = this.#earlier.get(key) ?? [];
    if (which === 'oldest' && earlier.length > 0) earlier.shift();
    else this.#set(key, earlier.pop());
    return this.#event(key, 'ask');
  }

  /** The part of it that a trigger watches. */
  source(spec: SourceSpec): Source {
    const { writtenInPlace } = this.traits;
    const tidy = async (file: FileInfo, to?: string): Promise<void> => {
      const key = keyOf(spec, file.path);
      const now = this.#info(spec, file.path);
      const same = writtenInPlace ? now?.modifiedAt === file.modifiedAt : now?.etag === file.etag;
      if (!now || !same || now.size !== file.size || now.versionId !== file.versionId) return;
      const events = [
        ...(to === undefined ? [] : [this.put(this.#freeName(to, file), { size: now.size })]),
        this.delete(key),
      ];
      for (const event of events) this.onTidy?.(event);
    };
    const inspect = async (files: readonly Inspection[]): Promise<Finishing[]> =>
      files.map(({ file, delivered }) => {
        const { open, size, modifiedAt, lineage: tail } = this.#files.get(keyOf(spec, file.path)) ?? {};
        const changed = size !== file.size || modifiedAt !== file.modifiedAt;
        return { open: open || changed, tail, appended: delivered && delivered.tail === tail };
      });
    return {
      list: (range) => this.#list(spec, range),
      stat: async (paths) => paths.map((path) => this.#info(spec, path)),
      remove: (file) => tidy(file),
      move: tidy,
      ...(spec.kind === 'directory' && { inspect }),
    };
  }

  async *#list(spec: SourceSpec, { folder, after }: ListRange): AsyncGenerator<Page> {
    const root = keyOf(spec, '');
    const itself = spec.mayBeFile && folder === '' && after === undefined ? [SOURCE_ITSELF] : [];
    for (let last = after; ; ) {
      if (this.failure) throw this.failure;
      const paths = this.#keysAfter(root + folder, root + (last ?? '')).map((key) => key.slice(root.length));
      const named = [...itself.splice(0), ...paths].filter((path) => !path.endsWith('/'));
      yield { files: named.flatMap((path) => this.#info(spec, path) ?? []), readAt: this.clock.now() };
      if (paths.length < this.pageSize) return;
      last = paths.at(-1);
    }
  }

  #freeName(key: string, file: FileInfo): string {
    const names = moveNames(key, file);
    for (;;) {
      const { value: name } = names.next();
      if (!this.#files.has(name)) return name;
    }
  }

  #sortedKeys(): string[] {
    this.#unlistedChanges = 0;
    this.#sorted ??= sortPaths([...this.#files.keys()]);
    return this.#sorted;
  }

  #keysAfter(prefix: string, after: string): string[] {
    const keys = this.#sortedKeys();
    const first = bisect(keys, (key) => comparePaths(key, prefix) >= 0 && comparePaths(key, after) > 0);
    return keys.slice(first, first + this.pageSize).filter((key) => key.startsWith(prefix));
  }

  #info(spec: SourceSpec, path: string): FileInfo | undefined {
    if (this.failure) throw this.failure;
    const file = this.#files.get(keyOf(spec, path));
    if (!file) return undefined;
    const { size, modifiedAt, etag, versionId, appearedAt } = file;
    return { path, size, modifiedAt, etag, versionId, appearedAt };
  }

  #set(key: string, file: StoredFile | undefined): void {
    if (++this.#unlistedChanges > MOST_KEYS_KEPT_IN_ORDER) this.#sorted = undefined;
    if (this.#sorted) {
      const place = bisect(this.#sorted, (other) => comparePaths(other, key) >= 0);
      this.#sorted.splice(place, Number(this.#files.has(key)), ...(file ? [key] : []));
    }
    if (file) this.#files.set(key, file);
    else this.#files.delete(key);
  }

  #event(key: string, change: SourceEvent['change']): SourceEvent {
    const sequencer = (++this.#changes).toString(16).toUpperCase();
    return { container: this.traits.container, key, at: this.clock.now(), sequencer, change };
  }
}
