import { comparePaths, type FileInfo, sortPaths } from '../core/file.js';
import type { ListRange, Page } from '../engine/source.js';

/** What one folder holds, in any order. Paths are below the source, and a folder's ends in `/`. */
export interface Folder {
  files: FileInfo[];
  folders: string[];
}

/** Answers `undefined` for a folder that isn't there. */
export type FolderReader = (folder: string) => Promise<Folder | undefined>;

export const PAGE_SIZE = 1000;

/** Lists a place that can only be read a folder at a time. With its slash, a folder sorts where its files belong. */
export async function* walkTree(read: FolderReader, { folder, after = '' }: ListRange): AsyncGenerator<Page> {
  const ahead: (FileInfo | string)[] = [folder];
  let files: FileInfo[] = [];
  for (let next = ahead.pop(); next !== undefined; next = ahead.pop()) {
    if (typeof next === 'string') {
      for (const entry of entriesAfter(await read(next), after).reverse()) ahead.push(entry);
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
