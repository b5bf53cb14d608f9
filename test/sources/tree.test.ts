import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Folder, walkTree } from '../../lib/sources/tree.js';

async function walk(paths: string[], mostAtOnce: number, after?: string) {
  const widths: number[] = [];
  const contentsOf = (folder: string): Folder => {
    const below = paths.filter((path) => path.startsWith(folder)).map((path) => path.slice(folder.length));
    return {
      files: below
        .filter((name) => !name.includes('/'))
        .map((name) => ({ path: folder + name, size: 1, modifiedAt: 0 })),
      folders: below.filter((name) => name.includes('/')).map((name) => `${folder}${name.split('/')[0]}/`),
    };
  };
  const read = async (folders: string[]) => {
    widths.push(folders.length);
    return folders.map(contentsOf);
  };
  const listed: string[] = [];
  for await (const { files } of walkTree(read, { folder: '', after }, mostAtOnce)) {
    listed.push(...files.map(({ path }) => path));
  }
  return { listed, widths };
}

test('a tree is listed in order and each file once, however many folders are read together', async () => {
  const path = fc
    .array(fc.constantFrom('a', 'a.b', 'a0', 'b'), { minLength: 1, maxLength: 4 })
    .map((names) => names.join('/'));
  const property = fc.asyncProperty(
    fc.array(path, { maxLength: 60, size: 'max' }),
    fc.integer({ min: 1, max: 8 }),
    fc.option(path, { nil: undefined }),
    async (paths, mostAtOnce, after) => {
      const wanted = [...new Set(paths)].filter((each) => each > (after ?? '')).sort();
      expect((await walk(paths, mostAtOnce, after)).listed).toEqual(wanted);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('small folders are read together, and large ones are not', async () => {
  const tree = (folders: number, files: number) =>
    Array.from({ length: folders * files }, (_, n) => `${100 + (n % folders)}/${n}`);
  expect((await walk(tree(23, 2), 8)).widths).toEqual([1, 1, 2, 4, 8, 8]);
  expect((await walk(tree(3, 1001), 8)).widths).toEqual([1, 1, 1, 1]);
});
