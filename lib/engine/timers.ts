import { digest } from '../core/hash.js';
import { type Lane, laneId } from '../core/lane.js';
import { MINUTE } from '../core/time.js';
import { keys, partitions, type Timer, type Trouble } from './ledger.js';
import type { Ports, Wake } from './ports.js';
import { type KeyOf, overwrite, put, read, remove, retryConflicts } from './rows.js';
import type { Row, Store, Version, Write } from './store.js';

// A timer is a message and a row. The message makes the wake-up prompt; the row lets the sweep make up for a lost
// message. A row in the future is never deleted, because others have skipped arming on the strength of it.

/** Wake-ups further off than this are only stored. The sweep sends them once they are this near. */
export const SEND_AHEAD_MS = 4 * MINUTE;

/** How a wake-up's work ended: when to come back, if ever, and what is wrong, if anything. */
export interface Outcome {
  next?: number;
  trouble?: Trouble;
}

/** Wake-ups with one id do the same work. */
export function wakeId(wake: Wake): string {
  const id = `${wake.trigger}/${wake.kind}`;
  if (wake.kind === 'lane') return `${id}/${laneId(wake)}`;
  if (wake.kind === 'poll') return `${id}/${wake.input}`;
  return wake.kind === 'settle' ? `${id}/${wake.input}/${digest(wake.paths, 16)}` : id;
}

export function timerKey(store: Store, wake: Wake): KeyOf<Timer> {
  return { pk: partitions.timersOf(store, wake.trigger), sk: wakeId(wake) };
}

/** Makes sure of a wake-up by `at`. Call it after the commit that the wake-up must see. */
export async function arm(ports: Ports, wake: Wake, at: number): Promise<void> {
  const { store, clock, limits } = ports;
  const key = timerKey(store, wake);
  const dueAt = Math.min(at, clock.now() + 2 * SEND_AHEAD_MS);
  if (dueAt > clock.now() + limits.skewMs && covers(ports, (await read(store, [key]))[0], dueAt)) return;
  // Stored first, a crash would leave a row that promises a message which was never sent.
  await ports.timers.send(wake, dueAt);
  await store.commit([overwrite(key, { wake, dueAt, sent: true })]);
}

/** As `arm`, after an arrival. A blocked lane is left to its timer, or a stream would wake it for every batch. */
export async function armLane(ports: Ports, lane: Lane, at: number): Promise<void> {
  const { store, clock, limits } = ports;
  const wake: Wake = { kind: 'lane', ...lane };
  // Further off, `arm` already sends only one wake-up for each wait.
  if (at <= clock.now() + limits.skewMs) {
    const [state, timer] = await read(store, [keys.lane(lane), timerKey(store, wake)]);
    if (state?.value.blocked && timer) return;
  }
  await arm(ports, wake, at);
}

/** For a commit to carry, so that no crash can part a change from the wake-up that it calls for. */
export function nudge(ports: Ports, wake: Wake): Write {
  return overwrite(timerKey(ports.store, wake), { wake, dueAt: ports.clock.now(), sent: false });
}

export async function wakeNow(ports: Ports, wakes: readonly Wake[]): Promise<void> {
  await Promise.all(wakes.map((wake) => ports.timers.send(wake, ports.clock.now())));
}

/** Commits the writes, and has the wake-ups follow if they were applied. */
export async function commitAndWake(
  ports: Ports,
  writes: Write[],
  wakes: readonly Wake[],
): Promise<Version | undefined> {
  const version = await ports.store.commit([...writes, ...wakes.map((wake) => nudge(ports, wake))]);
  if (version !== undefined) await wakeNow(ports, wakes);
  return version;
}

/** After a wake-up's work: sets its next one. `before` is its row as read at `beganAt`, ahead of all else. */
export async function rearm(
  ports: Ports,
  wake: Wake,
  { before, beganAt, next, trouble }: Outcome & { before: Row<Timer> | undefined; beganAt: number },
): Promise<void> {
  const { store, clock } = ports;
  if (next === undefined) {
    // Whoever commits something that this wake-up missed finds the row past, and rewrites it.
    if (before && before.value.dueAt <= beganAt) await store.commit([remove(before)]);
    return;
  }
  const key = timerKey(store, wake);
  // With trouble, the row must still be as it was. If it isn't, the commit below fails, and deals with that.
  if (covers(ports, before, next) && (!trouble || (await read(store, [key]))[0]?.version === before?.version)) return;
  const sent = next <= clock.now() + SEND_AHEAD_MS;
  if (sent) await ports.timers.send(wake, next);
  let row = before;
  await retryConflicts(ports, async () => {
    if ((await store.commit([put(key, row, { wake, dueAt: next, sent })])) !== undefined) return true;
    // The lane or source may have moved on, and whoever saw that knows of no incident to resolve. So it is due again.
    if (trouble) return store.commit([nudge(ports, wake)]);
    [row] = await read(store, [key]);
    return row && row.value.dueAt <= next ? true : undefined;
  });
}

function covers({ clock, limits }: Ports, row: Row<Timer> | undefined, at: number): boolean {
  return row !== undefined && row.value.dueAt > clock.now() + limits.skewMs && row.value.dueAt <= at;
}
