import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { copyFile, mkdir, open, rm, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { FileInfo } from '../../core/file.js';
import type { Finishing, Inspection } from '../../engine/source.js';
import { moveNames } from '../move-names.js';
import { absent, codeOf, statNow } from './disk.js';

const TAIL_BYTES = 4096;

export type FileStats = Pick<fs.Stats, 'size' | 'mtimeMs' | 'ctimeMs' | 'isFile'>;

export function versionOf(stats: FileStats): Pick<FileInfo, 'size' | 'modifiedAt'> {
  return { size: stats.size, modifiedAt: Math.floor(stats.mtimeMs) };
}

/** Says nothing of a file that has gone, or that the job may read but we may not. */
export function readTails(path: string, { file, delivered }: Inspection): Omit<Finishing, 'open'> {
  try {
    // Without blocking, in case a pipe has taken the file's place.
    const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    try {
      const tail = digestBefore(fd, file.size);
      return delivered?.tail ? { tail, appended: digestBefore(fd, delivered.size) === delivered.tail } : { tail };
    } finally {
      fs.closeSync(fd);
    }
  } catch (error) {
    return (codeOf(error) === 'EACCES' ? undefined : absent(error)) ?? {};
  }
}

function digestBefore(fd: number, end: number): string {
  const bytes = Buffer.allocUnsafe(Math.min(end, TAIL_BYTES));
  const read = fs.readSync(fd, bytes, 0, bytes.length, end - bytes.length);
  return createHash('sha256').update(bytes.subarray(0, read)).digest('base64url').slice(0, 12);
}

// File systems have no conditional delete or rename, so each check below is followed at once by its blocking act.

export function removeVersion(path: string, file: FileInfo): void {
  if (holds(path, file)) fs.rmSync(path, { force: true });
}

export async function moveVersion(path: string, file: FileInfo, to: string): Promise<void> {
  if (!holds(path, file)) return;
  await mkdir(dirname(to), { recursive: true });
  const destination = freeName(to, file);
  try {
    if (holds(path, file)) fs.renameSync(path, destination);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    await moveAcrossDevices(path, file, to);
  }
}

async function moveAcrossDevices(path: string, file: FileInfo, to: string): Promise<void> {
  const copy = join(dirname(to), `.${randomUUID()}.tmp`);
  try {
    await copyFile(path, copy);
    await utimes(copy, new Date(), new Date(file.modifiedAt));
    const handle = await open(copy);
    await handle.sync().finally(() => handle.close());
    if (!holds(path, file)) return;
    fs.renameSync(copy, freeName(to, file));
    removeVersion(path, file);
  } finally {
    await rm(copy, { force: true });
  }
}

/** Whether this very version is at the path. */
export function holds(path: string, file: FileInfo): boolean {
  const stats = statNow(path);
  const now = stats?.isFile() ? versionOf(stats) : undefined;
  return now?.size === file.size && now.modifiedAt === file.modifiedAt;
}

function freeName(path: string, file: FileInfo): string {
  for (const names = moveNames(path, file); ; ) {
    const { value: name } = names.next();
    if (!fs.lstatSync(name, { throwIfNoEntry: false })) return name;
  }
}
