/** Plain JSON, as stored and as sent to jobs. */
export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** A file as a source reports it. An event that is not a file is one too: its id is its path. Times are epoch ms. */
export interface FileInfo {
  /** Below the source, with `/` between folders, not encoded. */
  path: string;
  size: number;
  modifiedAt: number;
  /** Unquoted. Where there is none, size and time stand for the content. */
  etag?: string;
  versionId?: string;
  /**
   * When the file came to be here, on a clock that we can trust. Only a first listing uses it, to tell old files from
   * new ones; a file without it is taken for old.
   */
  appearedAt?: number;
  /** The true time may be this far from `modifiedAt`, which then says nothing of a change within that span. */
  timeErrorMs?: number;
  event?: { partition?: string; data?: Json };
}

/** The path of a file named exactly as the source is, such as `s3://b/orders`. It sorts before every other. */
export const SOURCE_ITSELF = '\u0001';

/** Where either text has none of these, JavaScript's own order, which is quicker, is that of UTF-8 too. */
const MAY_SORT_OTHERWISE = /[\ud800-\uffff]/;

/** Orders paths as their UTF-8 bytes, as object stores list them and the ledger keeps them. */
export function comparePaths(a: string, b: string): number {
  if (a === b) return 0;
  if (!MAY_SORT_OTHERWISE.test(a)) return a < b ? -1 : 1;
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    const [left, right] = [a.charCodeAt(i), b.charCodeAt(i)];
    if (left !== right) return utf8Rank(left) - utf8Rank(right);
  }
  return a.length - b.length;
}

/** In place, and in `comparePaths` order. */
export function sortPaths(paths: string[]): string[] {
  return paths.some((path) => MAY_SORT_OTHERWISE.test(path)) ? paths.sort(comparePaths) : paths.sort();
}

/** UTF-16 puts surrogates below U+E000; UTF-8 puts what they encode above everything else. */
function utf8Rank(unit: number): number {
  return unit >= 0xd800 && unit < 0xe000 ? unit + 0x10000 : unit;
}

/** With its trailing slash; empty at the top. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
