import pMap from 'p-map';
import { backoffMs } from '../core/backoff.js';
import { restBetweenLooksMs, statusIntervalMs } from '../core/pace.js';
import { DAY, earliest, MINUTE, SECOND } from '../core/time.js';
import { concurrencyLimit } from './assess.js';
import { followJob } from './follow.js';
import { raise, troubleFrom } from './incidents.js';
import { launch } from './launch.js';
import { type ActiveRun, keys, partitions, type TriggerRecord, type Waiter } from './ledger.js';
import type { Ports } from './ports.js';
import { admitQueued, isQueued } from './queued-runs.js';
import { put, read, scan, scanAll } from './rows.js';
import { end, moveOn, type Step } from './run-state.js';
import type { Row } from './store.js';
import { tidy } from './tidy.js';
import { type Outcome, wakeNow } from './timers.js';
import { release } from './waiters.js';

const RUNS_AT_ONCE = 16;
const WAITERS_AT_ONCE = 32;

/** After about half an hour of tries, `afterRun` gives its run's slot back. */
const MAX_TIDY_TRIES = 14;

/** Takes each of a trigger's active runs one step on if that is due, and hands free slots to the lanes that wait. */
export async function tendRuns(ports: Ports, record: TriggerRecord, stopAt: number): Promise<Outcome> {
  const { store, clock } = ports;
  const trigger = record.definition.name;
  const readActive = (): Promise<Row<ActiveRun>[]> => scanAll(store, partitions.activeRuns(trigger));
  const readWaiters = (): Promise<Row<Waiter>[]> =>
    scan(store, partitions.slotWaiters(trigger), { limit: WAITERS_AT_ONCE });
  let [active, waiters] = await Promise.all([readActive(), readWaiters()]);
  const removed = record.removedAt !== undefined;
  const hasQueue = active.some(isQueued);
  const isAwaited = (): boolean => hasQueue || waiters.length > 0;
  const dueAt = ({ value: run }: Row<ActiveRun>): number => {
    if (run.phase === 'running') return run.at + statusIntervalMs(run.at - (run.job?.startedAt ?? run.at), isAwaited());
    if (run.phase === 'building') return clock.now() + MINUTE;
    return removed || run.phase === 'queued' ? clock.now() + DAY : run.at;
  };

  const due = active.filter((row) => dueAt(row) <= clock.now());
  await pMap(due, (row) => (clock.now() < stopAt ? advance(ports, record, row, stopAt) : undefined), {
    concurrency: RUNS_AT_ONCE,
  });
  // A lane that began to wait meanwhile may have found the slot still taken, and is then ours to wake.
  if (due.length > 0) [active, waiters] = await Promise.all([readActive(), readWaiters()]);

  const admitted = !removed && hasQueue && (await admitQueued(ports, record));
  const free = waiters.length === 0 ? 0 : removed ? Infinity : (await concurrencyLimit(ports, record)) - active.length;
  if (free > 0) await release(ports, waiters.slice(0, free));
  // A lane that was handed a slot may not want it any more, and then it is the next one's.
  const mayHaveMore = free > 0 && (waiters.length > free || waiters.length === WAITERS_AT_ONCE);
  const unstarted = removed ? active.find((row) => row.value.phase === 'starting' || isQueued(row)) : undefined;
  const restedAt = clock.now() + restBetweenLooksMs(active.length, isAwaited());
  const dueTimes = active.map((row) => (row.value.phase === 'running' ? Math.max(dueAt(row), restedAt) : dueAt(row)));
  return {
    next: admitted ? clock.now() : earliest([...dueTimes, mayHaveMore ? clock.now() + SECOND : undefined]),
    trouble: unstarted
      ? {
          kind: 'triggerRemoved',
          message: `Run ${unstarted.value.runId} is kept, and starts if ${trigger} is added again.`,
        }
      : active.find(({ value }) => value.trouble)?.value.trouble,
  };
}

/** For a target that knows the moment that a job ends: its slot is freed without waiting for the next look. */
export async function runEnded(ports: Ports, trigger: string, runId: string): Promise<void> {
  const [record, row] = await read(ports.store, [keys.trigger(trigger), keys.activeRun(trigger, runId)]);
  if (record && row?.value.phase === 'running') await take(ports, await followJob(ports, record.value, row));
  await wakeNow(ports, [{ kind: 'runs', trigger }]);
}

async function advance(ports: Ports, record: TriggerRecord, row: Row<ActiveRun>, stopAt: number): Promise<void> {
  if (row.value.phase === 'running') return take(ports, await followJob(ports, record, row));
  const value = { ...row.value, tries: row.value.tries + 1, at: ports.clock.now() + ports.limits.claimMs };
  const version = await ports.store.commit([put(row.key, row, value)]);
  if (version === undefined) return;
  const claimed = { ...row, version, value };
  if (value.phase === 'starting') return launch(ports, record, [{ row: claimed }], 'runs');
  return take(ports, await tidyStep(ports, record, claimed, stopAt));
}

async function tidyStep(ports: Ports, record: TriggerRecord, row: Row<ActiveRun>, stopAt: number): Promise<Step> {
  const { clock } = ports;
  const { value: run } = row;
  try {
    const tidied = await tidy(ports, record, run, stopAt);
    if (tidied >= run.parts) return end(row, run, clock.now(), 'succeeded');
    return moveOn(row, { ...run, tidied, tries: 0, at: clock.now(), trouble: undefined });
  } catch (error) {
    const trouble = troubleFrom(error, 'afterRunFailing', `The files of run ${run.runId} can't be tidied away: `);
    if (run.tries < MAX_TIDY_TRIES)
      return moveOn(row, { ...run, trouble, at: clock.now() + backoffMs(run.tries, ports.random()) });
    await raise(ports, { trigger: run.lane.trigger, ...trouble });
    return end(row, run, clock.now(), 'succeeded', trouble.message);
  }
}

/** On a conflict another process has taken the step. */
async function take(ports: Ports, { writes, activities }: Step): Promise<void> {
  if ((await ports.store.commit(writes)) !== undefined) for (const activity of activities) ports.report(activity);
}
