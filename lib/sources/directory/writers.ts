import { constants, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { nameOf } from '../../core/file.js';
import { pooled } from '../../engine/pooled.js';
import { takeTurns } from './disk.js';

/**
 * Which of these files a process has open for writing, from one scan of Linux's /proc for all who ask at once. Other
 * users' processes show only to root, and those of other containers and machines not at all; `settle` covers them.
 */
export const openForWriting: (paths: readonly string[]) => Promise<boolean[]> = pooled(scanForWriters, setImmediate);

async function scanForWriters(paths: readonly string[]): Promise<boolean[]> {
  const written = new Set<string | undefined>();
  if (process.platform === 'linux' && paths.length > 0) {
    // A writer may know the folder by another path, so names pick the candidates and inodes decide.
    const names = new Set(paths.map((path) => unlessGone(() => realName(path)) ?? nameOf(path)));
    for (const pid of unlessGone(() => readdirSync('/proc')) ?? []) {
      if (!/^\d/.test(pid)) continue;
      for (const fd of unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
        written.add(unlessGone(() => writtenInode(`/proc/${pid}/fd/${fd}`, names)));
      }
      await takeTurns();
    }
    written.delete(undefined);
  }
  return paths.map((path) => written.size > 0 && written.has(unlessGone(() => inodeOf(path))));
}

/** Resolving a path takes a call for each of its folders, so it is kept for links. */
function realName(path: string): string {
  return nameOf(lstatSync(path).isSymbolicLink() ? realpathSync.native(path) : path);
}

function writtenInode(link: string, names: ReadonlySet<string>): string | undefined {
  // The link's own permissions are the mode in which the file was opened.
  return names.has(nameOf(readlinkSync(link))) && lstatSync(link).mode & constants.S_IWUSR ? inodeOf(link) : undefined;
}

function inodeOf(path: string): string {
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}:${ino}`;
}

/** Processes end and files close during the scan, and some are not ours to see. */
function unlessGone<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
