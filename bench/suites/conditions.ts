import { CASES } from '../contenders/condition-cases.js';
import { contend, count, type Result, type SuiteOptions } from '../harness.js';

export default async function ({ scale }: SuiteOptions): Promise<Result[]> {
  const results: Result[] = [];
  for (const [name, { share = 1 }] of Object.entries(CASES)) {
    // In whole thousands, as the feeds' folders are.
    const usual = Math.ceil(5 * scale) * 1000 * share;
    const costAt = async (files: number) => ((await contend('condition', { name, files })).ms * 1000) / files;
    results.push({
      work: `${name}, ${count(10 * usual)} files`,
      unit: 'µs a file',
      landfall: await costAt(10 * usual),
      peers: [{ name: `With ${count(usual)}`, value: await costAt(usual) }],
    });
  }
  return results;
}
