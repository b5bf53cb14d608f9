// The contender's side of `contend`.
import { readFileSync } from 'node:fs';

export const given = <Input>(): Input => JSON.parse(process.argv[2]!);

export async function timed<T>(work: () => Promise<T>) {
  const [began, cpu] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(cpu);
  // Not `maxRSS`, which is never less than the size of the process that started this one.
  const peakMb = (Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1]) * 1024) / 1e6;
  return { ms: performance.now() - began, cpuMs: (user + system) / 1000, peakMb, ...result };
}

/** Times the work, runs the check outside the timing, prints the figures and exits. */
export async function measure<T>(work: () => Promise<T>, check?: () => unknown) {
  const figures = await timed(work);
  await check?.();
  process.stdout.write(`${JSON.stringify(figures)}\n`, () => process.exit());
}
