import { readFileSync, statSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { messageOf, UsageError } from '../core/errors.js';

export type Tree = Record<string, unknown>;

const MAX_FILE_BYTES = 5_000_000;

/** The documents in a YAML or JSON file. */
export function readDocuments(file: string): unknown[] {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) throw new UsageError(`There is no file ${file}. Check the path.`);
  if (stats.size > MAX_FILE_BYTES) throw new UsageError(`${file} is over 5 MB. Import its jobs a few at a time.`);
  const text = new TextDecoder().decode(readFileSync(file));
  if (text.includes('\0')) throw new UsageError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  try {
    return parseAllDocuments(text, { merge: true }).map((document) => {
      if (document.errors[0]) throw document.errors[0];
      return document.toJS();
    });
  } catch (error) {
    throw new UsageError(`${file} is not valid YAML or JSON: ${messageOf(error).replace(/:?\n[\s\S]*/, '')}.`);
  }
}

export function isTree(value: unknown): value is Tree {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What is at a path of keys, if anything. */
export function at(value: unknown, ...path: string[]): unknown {
  const step = (parent: unknown, key: string): unknown =>
    isTree(parent) && Object.hasOwn(parent, key) ? (parent[key] ?? undefined) : undefined;
  return path.reduce(step, value);
}

export function treeAt(value: unknown, ...path: string[]): Tree {
  const found = at(value, ...path);
  return isTree(found) ? found : {};
}

export function listAt(value: unknown, ...path: string[]): unknown[] {
  return [at(value, ...path) ?? []].flat();
}

/** As bundles merge: maps key by key, lists end to end, and otherwise the later value. */
export function merge(values: unknown[]): unknown {
  const given = values.filter((value) => value !== undefined && value !== null);
  const last = given.at(-1);
  const since = (isAlike: (value: unknown) => boolean): unknown[] =>
    given.slice(given.findLastIndex((value) => !isAlike(value)) + 1);
  if (Array.isArray(last)) return since(Array.isArray).flat();
  const trees = since(isTree) as Tree[];
  if (trees.length <= 1) return last;
  const byKey = new Map<string, unknown[]>();
  for (const [key, value] of trees.flatMap((tree) => Object.entries(tree))) {
    byKey.get(key)?.push(value) ?? byKey.set(key, [value]);
  }
  return Object.fromEntries([...byKey].map(([key, all]) => [key, merge(all)]));
}
