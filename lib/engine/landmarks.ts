import { comparePaths } from '../core/file.js';
import type { Stretch } from './listing.js';

/** A range that has grown ends in a short page. Were each page's end a landmark, every pass would add requests. */
const FILES_APART = 3000;

/** They share a row with the source's state, so there is room for only so many. */
const MAX_BYTES = 60_000;

/** Notes where one slice of a listing has been, so that the next pass can fetch the ranges between at once. */
export class Landmarks {
  readonly #noted: string[] = [];
  #filesSince = 0;
  #reached: string | undefined;

  constructor(
    private readonly known: readonly string[] = [],
    private readonly from?: string,
  ) {
    this.#reached = from;
  }

  note({ files, through }: Pick<Stretch, 'files' | 'through'>): void {
    // Only now, since the last page's end leads nowhere.
    if (through !== undefined && this.#filesSince >= FILES_APART) {
      this.#noted.push(this.#reached as string);
      this.#filesSince = 0;
    }
    this.#filesSince += files;
    this.#reached = through;
  }

  /** The known ones, with those of this slice in place of any that it has passed. */
  get all(): string[] | undefined {
    const { known, from } = this;
    const reached = this.#reached;
    const all = [
      ...known.filter((path) => from !== undefined && comparePaths(path, from) <= 0),
      ...this.#noted,
      ...known.filter((path) => reached !== undefined && comparePaths(path, reached) >= 0 && path !== from),
    ];
    const step = Math.ceil(Buffer.byteLength(JSON.stringify(all)) / MAX_BYTES);
    return all.length > 0 ? all.filter((_, index) => (index + 1) % step === 0) : undefined;
  }
}
