import { posix } from 'node:path';
import pMap from 'p-map';
import type { FileEntryWithStats, Stats } from 'ssh2';
import type { FileInfo } from '../../core/file.js';
import { SECOND } from '../../core/time.js';
import type { Finding } from '../../engine/source.js';
import { explained, type FileServer, isPlainName } from '../file-server.js';
import type { Folder } from '../tree.js';
import type { SftpLink } from './link.js';

const [END_OF_FOLDER, NO_SUCH_FILE, PERMISSION_DENIED] = [1, 2, 3];

const STATS_AT_ONCE = 32;

/** A batch is a round trip for about a hundred names. A folder that proves long has several asked for at once. */
const BATCHES_ONE_BY_ONE = 4;
const BATCHES_AT_ONCE = 4;

/** A logged-in SFTP connection. */
export class SftpServer implements FileServer {
  private constructor(
    private readonly link: SftpLink,
    readonly home: string,
    private readonly hostKey: string,
  ) {}

  static async over(link: SftpLink, hostKey: string): Promise<SftpServer> {
    return new SftpServer(link, await link.request<string>((sftp, done) => sftp.realpath('.', done)), hostKey);
  }

  get closed(): boolean {
    return this.link.closed;
  }

  close(): void {
    this.link.close();
  }

  async isFolder(place: string): Promise<boolean> {
    return (await this.stat(place))?.isDirectory() ?? false;
  }

  async readFolder(place: string, prefix: string): Promise<Folder | undefined> {
    const entries = await this.entriesIn(place).catch((error) => Promise.reject(explained(error, `list ${place}`)));
    if (!entries) return undefined;
    const folder: Folder = { files: [], folders: [] };
    const links: string[] = [];
    for (const { filename, attrs } of entries) {
      if (!isPlainName(filename)) continue;
      if (attrs.isFile()) folder.files.push(fileAt(prefix + filename, attrs));
      else if (attrs.isDirectory()) folder.folders.push(`${prefix}${filename}/`);
      else if (attrs.isSymbolicLink()) links.push(filename);
    }
    const targets = await this.statFiles(links.map((name) => posix.join(place, name)));
    for (const [index, file] of targets.entries())
      if (file) folder.files.push({ ...file, path: prefix + links[index] });
    return folder;
  }

  statFiles(places: readonly string[]): Promise<(FileInfo | undefined)[]> {
    const statFile = async (place: string): Promise<FileInfo | undefined> => {
      const stats = await this.stat(place);
      return stats?.isFile() ? fileAt(place, stats) : undefined;
    };
    return pMap(places, statFile, { concurrency: STATS_AT_ONCE });
  }

  async holds(place: string, { size, modifiedAt }: FileInfo): Promise<boolean> {
    const [now] = await this.statFiles([place]);
    return now?.size === size && now.modifiedAt === modifiedAt;
  }

  async has(place: string): Promise<boolean> {
    return (await this.stat(place)) !== undefined;
  }

  async remove(place: string): Promise<void> {
    const request = this.link.request((sftp, done) => sftp.unlink(place, done));
    await request.catch((error) => Promise.reject(explained(error, `delete ${place}`)));
  }

  async rename(from: string, to: string): Promise<void> {
    try {
      await this.makeFolder(posix.dirname(to));
      await this.link.request((sftp, done) => sftp.rename(from, to, done));
    } catch (error) {
      throw explained(error, `move ${from} to ${to}`);
    }
  }

  findings(): Finding[] {
    return [{ level: 'ok', message: `Logged in. The server's host key is ${this.hostKey}.` }];
  }

  /** A batch at a time, so that the time-out measures silence and not the size of the folder. */
  private async entriesIn(place: string): Promise<FileEntryWithStats[] | undefined> {
    const handle = await this.openFolder(place);
    if (!handle) return undefined;
    const entries: FileEntryWithStats[] = [];
    let [sent, end] = [0, Infinity];
    const read = async (until: number): Promise<void> => {
      while (sent < Math.min(until, end)) {
        const nth = sent++;
        try {
          entries.push(...(await this.link.request<FileEntryWithStats[]>((sftp, done) => sftp.readdir(handle, done))));
        } catch (error) {
          // Servers differ in how they refuse a request past the end. One before it held names.
          if (nth < end && codeOf(error) !== END_OF_FOLDER) throw error;
          end = Math.min(end, nth);
        }
      }
    };
    try {
      await read(BATCHES_ONE_BY_ONE);
      await Promise.all(Array.from({ length: BATCHES_AT_ONCE }, () => read(Infinity)));
    } finally {
      end = 0;
      await this.link.request((sftp, done) => sftp.close(handle, done));
    }
    if (entries.length === 0) await this.requireEntry(place);
    return entries;
  }

  private async openFolder(place: string): Promise<Buffer | undefined> {
    try {
      return await this.link.request<Buffer>((sftp, done) => sftp.opendir(place, done));
    } catch (error) {
      // Servers differ in the status that they give for a file, or for nothing.
      if (this.closed || (await this.isFolder(place))) throw error;
      return undefined;
    }
  }

  /** OpenSSH lists a folder that may be read but not entered as empty. */
  private async requireEntry(place: string): Promise<void> {
    try {
      await this.link.request<Stats>((sftp, done) => sftp.stat(`${place}/.`, done));
    } catch (error) {
      if (codeOf(error) === PERMISSION_DENIED || this.closed) throw error;
    }
  }

  private async stat(place: string): Promise<Stats | undefined> {
    try {
      return await this.link.request<Stats>((sftp, done) => sftp.stat(place, done));
    } catch (error) {
      if (codeOf(error) === NO_SUCH_FILE) return undefined;
      throw explained(error, `look at ${place}`);
    }
  }

  private async makeFolder(place: string): Promise<void> {
    if (place === '/' || (await this.isFolder(place))) return;
    await this.makeFolder(posix.dirname(place));
    await this.link.request((sftp, done) => sftp.mkdir(place, done));
  }
}

function fileAt(path: string, { size = 0, mtime = 0 }: Stats): FileInfo {
  return { path, size, modifiedAt: mtime * SECOND };
}

function codeOf(error: unknown): unknown {
  return (error as { code?: unknown }).code;
}
