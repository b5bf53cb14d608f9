// Ledgers that the engine fills in virtual time, and works off once a command has steered them.
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseTrigger } from '../../lib/config/index.js';
import { MINUTE } from '../../lib/core/time.js';
import { type Ports, resendTimers } from '../../lib/engine/index.js';
import { StateFolder } from '../../lib/local/state.js';
import { TestBed } from '../../lib/testing/bed.js';
import { pathOf, Rig, range } from '../contenders/engine.js';
import { inTempDir } from '../harness.js';
import { assertEachOnce, type Cli } from './cli.js';

interface Ledger {
  triggers?: number;
  /** For each trigger: one every 15 minutes, of one file. */
  runs?: number;
  /** The target refuses them all. */
  parked?: boolean;
  /** For each trigger, which is then paused: 1,000 a second. */
  waiting?: number;
  options?: object;
}

export const RUN_EVERY_MS = 15 * MINUTE;
export const STATE = '.landfall';

export const urlOf = (file: number, trigger = 0) => `s3://landing/t${trigger}/${pathOf(file)}`;

export const awsTrigger = (n: number) => ({
  source: `s3://landing/t${n}/`,
  target: { type: 'stepFunctions', stateMachineArn: `arn:aws:states:us-east-1:123456789012:stateMachine:Load${n}` },
  reconcileInterval: 'never',
});

/** Where the time is not measured: on a disk, waiting for each commit would take most of the suite's. */
const inMemoryDir = <T>(work: (dir: string) => Promise<T>) =>
  inTempDir(work, existsSync('/dev/shm') ? '/dev/shm' : undefined);

export function fill({ dir }: Cli, ledger: Ledger) {
  return inMemoryDir(async (draft) => {
    await play(draft, ledger);
    cpSync(draft, join(dir, STATE), { recursive: true });
  });
}

/** Checks on a copy of the state that an engine would now deliver so many files, each once. */
export function assertDelivers({ dir }: Cli, files: number) {
  return inMemoryDir((copy) => {
    cpSync(join(dir, STATE), copy, { recursive: true });
    return workOff(copy, files);
  });
}

async function play(dir: string, { triggers = 1, runs = 0, parked, waiting = 0, options }: Ledger) {
  const definitions = range(0, triggers).map((n) =>
    parseTrigger(`t${n}`, { ...awsTrigger(n), ...options }, { baseDir: '.', host: 'local' }),
  );
  const store = new StateFolder(dir).openStore();
  const bed = await TestBed.start(
    definitions,
    { now: new Date(Date.now() - (runs + 1) * RUN_EVERY_MS - waiting) },
    store,
  );
  if (parked) bed.setJob({ outcome: 'refused' });
  const land = (file: number) => range(0, triggers).forEach((n) => void bed.put(urlOf(file, n), { trigger: `t${n}` }));
  for (let file = 0; file < runs; file++) {
    land(file);
    await bed.advance(`${RUN_EVERY_MS}ms`);
  }
  await bed.pause();
  for (let file = runs; file < runs + waiting; file++) {
    land(file);
    if (file % 1000 === 0) await bed.advance('1s');
  }
  await bed.advance();
  store.close();
  const delivered = bed.runs.flatMap(({ files }) => files.map(({ url }) => url));
  assertEachOnce(delivered, parked ? 0 : triggers * runs);
}

/** Runs an engine on a state until `work` is done, and until it has delivered so many files, each once. */
export async function workOff(state: string, files: number, work?: (ports: Ports) => Promise<unknown>) {
  const store = new StateFolder(state).openStore();
  const rig = new Rig(store);
  rig.ports.report = () => {};
  await (work ?? resendTimers)(rig.ports);
  await rig.checkEachOnce(files);
  await rig.timers.stop();
  store.close();
}
