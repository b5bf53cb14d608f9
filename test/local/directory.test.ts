import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { directory } from '../../lib/config/sources/directory.js';
import { SOURCE_ITSELF } from '../../lib/core/file.js';
import { PatientDisk } from '../../lib/sources/directory/disk.js';
import { isShared } from '../../lib/sources/directory/mounts.js';
import { SortedNames } from '../../lib/sources/directory/names.js';
import { Tree } from '../../lib/sources/directory/tree.js';
import { type DirectoryOptions, DirectorySource } from '../../lib/sources/directory.js';
import { filesUnder, put, scratch } from './helpers.js';

const linux = process.platform === 'linux';
const at = (path: string, options?: DirectoryOptions) => new DirectorySource(directory.locate(path, {}, '/'), options);
const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const statOne = async (source: DirectorySource, path: string) => (await source.stat([path]))[0]!;

async function list(source: DirectorySource, folder = '', after?: string) {
  const paths = [];
  for await (const { files } of source.list({ folder, after })) paths.push(...files.map((file) => file.path));
  return paths;
}

describe('listing', () => {
  test('is in byte order, from any folder and after any path', async () => {
    const dir = scratch();
    const all = ['a b', 'a.csv', 'a/b/c', 'a/b0', 'a/z', 'a0', 'new\nline', '中/x', 'ｚ', '😀/y'].sort(byBytes);
    for (const path of all) put(dir, path);
    fs.mkdirSync(join(dir, 'empty'));
    execFileSync('mkfifo', [join(dir, 'pipe')]);
    for (const folder of ['', 'a/', 'a/b/', 'none/', 'a0/']) {
      for (const after of [undefined, 'a', 'a/', 'a/b', 'a/b/zz', ...all]) {
        const wanted = all.filter((path) => path.startsWith(folder) && byBytes(path, after ?? '') > 0);
        expect(await list(at(dir), folder, after), `${folder} after ${after}`).toEqual(wanted);
      }
    }
  });

  test('sorts a folder too large for one run', () => {
    const pool = fc.sample(fc.string({ unit: fc.constantFrom('a', '.', 'é', 'ｚ', '😀'), minLength: 1 }), {
      seed: 1,
      numRuns: 97,
    });
    const all = Array.from({ length: 70_000 }, (_, index) => `${pool[index % 97]}${index}`);
    const names = new SortedNames();
    for (const name of all) names.add(name);
    const wanted = all.map((name) => Buffer.from(name)).sort(Buffer.compare);
    expect([...names].join('/') === wanted.join('/')).toBe(true);
  });

  test('describes the files of a long listing as it does one by one, whatever is among them', async () => {
    const dir = scratch();
    const files = Array.from({ length: 6500 }, (_, index) => `${10_000 + index}`).concat('z é\n😀');
    for (const name of files) fs.writeFileSync(join(dir, name), name);
    execFileSync('mkfifo', [join(dir, 'y-pipe')]);
    fs.symlinkSync('nowhere', join(dir, 'y-broken'));
    fs.symlinkSync('y-circle', join(dir, 'y-circle'));
    const listAll = async () => {
      const listed = [];
      for await (const page of at(dir).list({ folder: '' })) listed.push(...page.files);
      return listed;
    };
    const oneByOne = await at(dir).stat(files);
    expect(await Promise.all([listAll(), listAll()])).toEqual([oneByOne, oneByOne]);
  });

  test('reads a share as it does a local disk', async () => {
    const dir = scratch();
    for (const path of ['a', 'b/c', 'b/d/e']) put(dir, path);
    const pages = [];
    for await (const page of new Tree(new PatientDisk(), dir).pages('')) pages.push(...page);
    expect(pages).toEqual(['a', 'b/c', 'b/d/e']);
  });

  test('follows links, but not in circles or to a second name for a folder', async () => {
    const dir = scratch();
    for (const path of ['in/day/a', 'out/b']) put(dir, path);
    const links = { 'in/file': '../out/b', 'in/out': '../out', 'in/latest': 'day', 'in/up': '..', 'out/again': '.' };
    const circular = { 'in/self': 'self', 'in/broken': 'nothing', 'out/back': '../in' };
    for (const [path, to] of Object.entries({ ...links, ...circular })) fs.symlinkSync(to, join(dir, path));
    expect(await list(at(join(dir, 'in')))).toEqual(['day/a', 'file', 'out/b']);
  });

  test('leaves out the state folder', async () => {
    const dir = scratch();
    for (const path of ['state/ledger.db', 'state2/a']) put(dir, path);
    expect(await list(at(dir, { skip: join(dir, 'state') }))).toEqual(['state2/a']);
  });

  test('never takes a missing root for an empty one', async () => {
    const root = join(scratch(), 'in');
    await expect(list(at(root))).rejects.toThrow(`${root} does not exist`);
    await expect(at(root).stat(['a'])).rejects.toThrow(`${root} does not exist`);
  });

  test('fails if the root goes part of the way through', async () => {
    const dir = scratch();
    for (let index = 0; index < 6001; index++) put(dir, `in/${index}`);
    const pages = at(join(dir, 'in')).list({ folder: '' })[Symbol.asyncIterator]();
    expect((await pages.next()).value.files).toHaveLength(1000);
    fs.renameSync(join(dir, 'in'), join(dir, 'gone'));
    // Pages that were read ahead are whole, and still come.
    const readOn = async () => {
      for (;;) expect((await pages.next()).value.files).toHaveLength(1000);
    };
    await expect(readOn()).rejects.toThrow('removed or replaced');
  });

  test.skipIf(process.getuid?.() === 0)('fails on a folder that it may not read', async () => {
    const dir = scratch();
    for (const name of ['lost+found', 'private']) fs.mkdirSync(join(dir, name), 0o000);
    await expect(list(at(dir))).rejects.toThrow(/EACCES.*private/);
    for (const name of ['lost+found', 'private']) fs.rmdirSync(join(dir, name));
  });

  test.runIf(linux)('reports names that are not UTF-8, and lists the rest', async () => {
    const [dir, bad] = [scratch(), [] as string[]];
    fs.writeFileSync(Buffer.from(`${dir}/caf\xe9`, 'latin1'), '');
    fs.mkdirSync(Buffer.from(`${dir}/dir\xe9`, 'latin1'));
    put(dir, 'ok\ufffd');
    expect(await list(at(dir, { onBadName: (key) => bad.push(key) }))).toEqual(['ok\ufffd']);
    expect(bad).toEqual([`${dir}/caf\ufffd`, `${dir}/dir\ufffd`]);
    execFileSync('rm', ['-r', dir]);
  });

  test('takes a source that is one file, and sees it go', async () => {
    const dir = scratch();
    put(dir, 'a.csv');
    const source = at(join(dir, 'a.csv'));
    expect(await list(source)).toEqual([SOURCE_ITSELF]);
    fs.rmSync(join(dir, 'a.csv'));
    expect(await list(source)).toEqual([]);
  });

  test("dates a file's appearance by its ctime, whatever its mtime says", async () => {
    const dir = scratch();
    put(dir, 'a');
    fs.utimesSync(join(dir, 'a'), 1, 1);
    const appearedAt = Math.floor(fs.statSync(join(dir, 'a')).ctimeMs);
    expect(await statOne(at(dir), 'a')).toEqual({ path: 'a', size: 1, modifiedAt: 1000, appearedAt });
  });
});

test('shares are told from local disks', () => {
  const shares = ['nfs4', 'cifs', 'smbfs', 'fuse.sshfs', 'fuse', '9p', 'virtiofs'];
  const local = ['ext4', 'apfs', 'overlay', 'tmpfs', 'fuseblk', 'fuse.fuse-overlayfs'];
  expect([...shares, ...local].filter((type) => isShared({ point: '/', type }))).toEqual(shares);
});

test.each([
  ['inbox', '/base/inbox', true],
  ['./inbox/', '/base/inbox', false],
  ['.', '/base', false],
  ['/', '', false],
  ['100%', '/base/100%', true],
  ['file:///a%20b/#1', '/a b/#1', true],
])('%s names the folder %j', (url, root, mayBeFile) => {
  expect(directory.locate(url, {}, '/base')).toMatchObject({ root, mayBeFile });
});

describe('inspection', () => {
  test.runIf(linux)('tells a writer from a reader, and from a writer of a namesake', async () => {
    const dir = scratch();
    const paths = ['written', 'read', 'other/written'];
    for (const path of paths) put(dir, path);
    const fds = [fs.openSync(join(dir, 'written'), 'a'), fs.openSync(join(dir, 'read'), 'r')];
    const files = (await at(dir).stat(paths)).map((file) => ({ file: file! }));
    expect((await at(dir).inspect(files)).map(({ open }) => open)).toEqual([true, false, false]);
    for (const fd of fds) fs.closeSync(fd);
    expect((await at(dir).inspect(files)).map(({ open }) => open)).toEqual([false, false, false]);
  });

  test('takes a version that has since been added to for unfinished', async () => {
    const dir = scratch();
    put(dir, 'a', 'half');
    const file = await statOne(at(dir), 'a');
    put(dir, 'a', 'half and half');
    expect(await at(dir).inspect([{ file }])).toEqual([{ open: true }]);
  });

  test('tells growth from an overwrite', async () => {
    const dir = scratch();
    const inspect = async (content: string, delivered?: { size: number; tail?: string }) => {
      put(dir, 'a', content);
      return (await at(dir).inspect([{ file: await statOne(at(dir), 'a'), delivered }]))[0]!;
    };
    const delivered = { size: 3, tail: (await inspect('one')).tail };
    expect((await inspect('one, two', delivered)).appended).toBe(true);
    expect((await inspect('two, one', delivered)).appended).toBe(false);

    const file = await statOne(at(dir), 'a');
    put(dir, 'a', 'one, two, and still growing');
    expect(await at(dir).inspect([{ file, delivered }])).toEqual([{ open: true, appended: true }]);
  });
});

describe('tidying up', () => {
  test('takes only the very version', async () => {
    const dir = scratch();
    put(dir, 'a', 'old');
    const old = await statOne(at(dir), 'a');
    put(dir, 'a', 'newer');
    await at(dir).remove(old);
    await at(dir).move(old, join(dir, 'done/a'));
    expect(filesUnder(dir)).toEqual(['a']);
    const newer = await statOne(at(dir), 'a');
    await at(dir).remove(newer);
    await at(dir).remove(newer);
    expect(filesUnder(dir)).toEqual([]);
  });

  test.each([tmpdir(), ...(fs.existsSync('/dev/shm') ? ['/dev/shm'] : [])])(
    'moves to %s over nothing',
    async (disk) => {
      const [dir, done] = [scratch(), scratch(disk)];
      for (const content of ['first', 'second']) {
        put(dir, 'a.csv', content);
        await at(dir).move(await statOne(at(dir), 'a.csv'), join(done, 'sub/a.csv'));
      }
      expect(filesUnder(dir)).toEqual([]);
      const moved = filesUnder(done).map((path) => `${path}: ${fs.readFileSync(join(done, path))}`);
      expect(moved).toEqual([expect.stringMatching(/^sub\/a\.\d{8}T\d{6}Z-\w{8}\.csv: second$/), 'sub/a.csv: first']);
    },
  );
});
