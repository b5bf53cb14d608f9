import * as landfall from '../index.js';

/**
 * Imports a user's TypeScript or JavaScript. In it, `landfall` is this running copy, so it needs no install beside
 * the file, and its errors are the very classes that the engine tests for.
 */
export async function importModule(file: string): Promise<Record<string, unknown>> {
  // Most commands that check options load no file.
  const { createJiti } = await import('jiti');
  // No file cache: it would copy the user's code into a temporary folder that others may share.
  const jiti = createJiti(file, { virtualModules: { landfall }, interopDefault: false, fsCache: false });
  return jiti.import(file);
}
