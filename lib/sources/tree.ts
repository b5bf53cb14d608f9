import { comparePaths, type FileInfo, sortPaths } from '../core/file.js';
import type { ListRange, Page } from '../engine/source.js';

/** What one folder holds, in any order. Paths are below the source, and a folder's ends in `/`. */
export interface Folder {
  files: FileInfo[];
  folders: string[];
}

/** Answers for each folder, with `undefined` for one that isn't there. */
export type FolderReader = (folders: string[]) => Promise<(Folder | undefined)[]>;

export const PAGE_SIZE = 1000;

/**
 * Lists a place that can only be read a folder at a time. With its slash, a folder sorts where its files belong.
 * Each costs a round trip or more, so while they prove small, up to `mostAtOnce` neighbours are read together.
 */
export async function* walkTree(
  read: FolderReader,
  { folder, after = '' }: ListRange,
  mostAtOnce: number,
): AsyncGenerator<Page> {
  const ahead: (FileInfo | string)[] = [folder];
  let files: FileInfo[] = [];
  let atOnce = 1;
  for (let next = ahead.pop(); next !== undefined; next = ahead.pop()) {
    if (typeof next === 'string') {
      const folders = [next];
      while (folders.length < atOnce && typeof ahead.at(-1) === 'string') folders.push(ahead.pop() as string);
      const entries = (await read(folders)).flatMap((found) => entriesAfter(found, after));
      if (entries.length > folders.length * PAGE_SIZE) atOnce = 1;
      else if (entries.some((entry) => typeof entry !== 'string')) atOnce = Math.min(atOnce * 2, mostAtOnce);
      for (const entry of entries.reverse()) ahead.push(entry);
    } else if (files.push(next) === PAGE_SIZE) {
      yield { files };
      files = [];
    }
  }
  yield { files };
}

function entriesAfter(folder: Folder | undefined, after: string): (FileInfo | string)[] {
  if (!folder) return [];
  // A server may name an entry twice when the folder changes while it is being read.
  const entries = new Map<string, FileInfo | string>();
  for (const file of folder.files) if (comparePaths(file.path, after) > 0) entries.set(file.path, file);
  for (const path of folder.folders)
    if (comparePaths(path, after) > 0 || after.startsWith(path)) entries.set(path, path);
  return sortPaths([...entries.keys()]).map((path) => entries.get(path) as FileInfo | string);
}
