import { posix } from 'node:path';
import { messageOf } from '../core/errors.js';
import { type FileInfo, SOURCE_ITSELF } from '../core/file.js';
import type { SourceSpec } from '../core/trigger.js';
import type { Finding, ListRange, Page, Source } from '../engine/source.js';
import { moveNames } from './move-names.js';
import { type Connection, type Dialer, Session } from './session.js';
import { type Folder, type FolderReader, walkTree } from './tree.js';

/** A logged-in FTP or SFTP connection. Places are absolute; what isn't there is `undefined`, and doubt throws. */
export interface FileServer extends Connection {
  /** The folder that the login starts in. */
  readonly home: string;
  isFolder(place: string): Promise<boolean>;
  /** The paths in the answer are `prefix` and a name. */
  readFolder(place: string, prefix: string): Promise<Folder | undefined>;
  statFiles(places: readonly string[]): Promise<(Omit<FileInfo, 'path'> | undefined)[]>;
  holds(place: string, version: FileInfo): Promise<boolean>;
  remove(place: string): Promise<void>;
  /** Whether a file has this name. */
  has(place: string): Promise<boolean>;
  /** Makes the folders that `to` needs. */
  rename(from: string, to: string): Promise<void>;
  findings(): Finding[];
}

/** What FTP and SFTP have in common: a tree of folders behind one connection. */
export class FileServerSource implements Source {
  private readonly session: Session<FileServer>;
  /** A file may be awaited, but a missing folder is an error. Until the root is seen, an extension decides. */
  private namesFile: boolean;

  constructor(
    private readonly spec: SourceSpec,
    dialer: Dialer<FileServer>,
    /** More than one only where a connection takes several requests at a time. */
    private readonly foldersAtOnce = 1,
  ) {
    this.session = new Session(dialer);
    this.namesFile = spec.mayBeFile && /\.[a-z]\w{0,9}$/i.test(spec.root);
  }

  list(range: ListRange): AsyncIterable<Page> {
    const read: FolderReader = (folders) =>
      this.session.use((server) => Promise.all(folders.map((folder) => this.readFolder(server, folder))));
    return walkTree(read, range, this.foldersAtOnce);
  }

  stat(paths: readonly string[]): Promise<(FileInfo | undefined)[]> {
    return this.session.use(async (server) => {
      const found = await server.statFiles(paths.map((path) => this.placeOf(server, path)));
      if (paths.some((path, index) => !found[index] && path !== SOURCE_ITSELF)) await this.requireRoot(server);
      return paths.map((path, index) => found[index] && { ...found[index], path });
    });
  }

  remove(file: FileInfo): Promise<void> {
    return this.ifUnchanged(file, (server, place) => server.remove(place));
  }

  move(file: FileInfo, key: string): Promise<void> {
    return this.ifUnchanged(file, async (server, place) => {
      for (const to of moveNames(posix.resolve(server.home, key), file)) {
        if (!(await server.has(to))) return server.rename(place, to);
      }
    });
  }

  probe(): Promise<'folder' | 'file' | undefined> {
    return this.session.use(async (server) => {
      const root = this.placeOf(server, '');
      if (await server.isFolder(root)) return 'folder';
      return (await server.statFiles([root]))[0] && 'file';
    });
  }

  check(): Promise<Finding[]> {
    return this.session.use(async (server) => server.findings());
  }

  async close(): Promise<void> {
    this.session.close();
  }

  private async readFolder(server: FileServer, folder: string): Promise<Folder> {
    const place = this.placeOf(server, folder);
    const found = await server.readFolder(place, folder);
    if (found) {
      this.namesFile = false;
      // Every Linux volume has one at its top, closed to all but root.
      return { ...found, folders: found.folders.filter((path) => path !== `${folder}lost+found/`) };
    }
    const [itself] = folder === '' && this.spec.mayBeFile ? await server.statFiles([place]) : [];
    if (itself) this.namesFile = true;
    await this.requireRoot(server);
    // Only the root's own listing may say that the root is empty.
    if (folder === '' && !this.namesFile) throw new Error(`${place} changed while it was being listed.`);
    return { files: itself ? [{ ...itself, path: SOURCE_ITSELF }] : [], folders: [] };
  }

  /** Neither protocol has a conditional delete, so a write in the instant after the comparison can't be told. */
  private ifUnchanged(file: FileInfo, act: (server: FileServer, place: string) => Promise<void>): Promise<void> {
    return this.session.use(async (server) => {
      const place = this.placeOf(server, file.path);
      if (await server.holds(place, file)) await act(server, place);
    });
  }

  private async requireRoot(server: FileServer): Promise<void> {
    const root = this.placeOf(server, '');
    const folder = this.namesFile ? posix.dirname(root) : root;
    if (await server.isFolder(folder)) return;
    const hint = server.home === '/' ? '' : ` Paths start at the server's top; this login starts in ${server.home}.`;
    throw new Error(`${this.spec.container} has no folder ${folder}. Create it, or correct the URL.${hint}`);
  }

  private placeOf(server: FileServer, path: string): string {
    return posix.resolve(server.home, this.spec.root, path === SOURCE_ITSELF ? '' : path);
  }
}

/** An error with the same `code`, in a sentence that says what was being done. */
export function explained(error: unknown, doing: string): Error {
  const { code } = error as { code?: unknown };
  return Object.assign(new Error(`Could not ${doing}: ${messageOf(error)}`), { code });
}

/** A name that stays in its folder. Anything else in a listing is the server's own entry, or a lie. */
export function isPlainName(name: string): boolean {
  return name !== '' && name !== '.' && name !== '..' && !name.includes('/');
}
