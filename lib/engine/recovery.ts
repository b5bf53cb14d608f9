import pMap from 'p-map';
import { SECOND } from '../core/time.js';
import type { IncidentKind } from './activity.js';
import { readTriggers } from './catalog.js';
import { lanesOf } from './chunks.js';
import { feedsOf } from './feed.js';
import { readIncidents } from './incidents.js';
import { keys, partitions, type Timer, type TriggerRecord } from './ledger.js';
import type { Ports } from './ports.js';
import { put, read, scanAll, scanPages } from './rows.js';
import type { Row, Write } from './store.js';
import { SEND_AHEAD_MS } from './timers.js';
import { awaitListing } from './waiters.js';

/** A wake-up this late is taken for lost. */
const OVERDUE_MS = 30 * SECOND;

/** A local host's commits share a sync of the disk when they come together. */
const AT_ONCE = { concurrency: 100 };

/** Each minute: sends the wake-ups that were lost, and the stored ones whose time is near. Reports open incidents. */
export async function sweep(ports: Ports): Promise<void> {
  const now = ports.clock.now();
  let overdue = 0;
  await forEachNearTimer(ports, async (row) => {
    const { wake, dueAt, sent } = row.value;
    if (sent && dueAt > now - OVERDUE_MS) return;
    await ports.timers.send(wake, dueAt);
    if (dueAt <= now - OVERDUE_MS) overdue++;
    else await ports.store.commit([put(row.key, row, { ...row.value, sent: true })]);
  });
  const incidents: Partial<Record<IncidentKind, number>> = {};
  for (const { kind } of await readIncidents(ports.store, undefined, now)) incidents[kind] = (incidents[kind] ?? 0) + 1;
  ports.report({ type: 'sweep:done', overdue, incidents });
}

/** For a host whose timers are in its own memory: takes up those that it has lost, or that another process has set. */
export async function resendTimers(ports: Ports): Promise<void> {
  await forEachNearTimer(ports, ({ value }) => ports.timers.send(value.wake, value.dueAt));
}

/** For the store's only host, as it starts: no claim can be live, so none need be waited out. */
export async function recover(ports: Ports): Promise<void> {
  const recoverOne = async (record: TriggerRecord): Promise<void> => {
    const trigger = record.definition.name;
    await pMap(await voidClaims(ports, record), (write) => ports.store.commit([write]), AT_ONCE);
    if (record.removedAt === undefined)
      for (const feed of feedsOf(ports, record)) await awaitListing(feed, ports.clock.now());
    for (const kind of ['changed', 'notify'] as const) await ports.timers.send({ kind, trigger }, ports.clock.now());
  };
  await pMap(await readTriggers(ports.store), recoverOne, AT_ONCE);
  await resendTimers(ports);
}

async function voidClaims({ store, clock }: Ports, record: TriggerRecord): Promise<Write[]> {
  const trigger = record.definition.name;
  const now = clock.now();
  const runs = await scanAll(store, partitions.activeRuns(trigger));
  const sources = await read(
    store,
    record.watches.map(({ id }) => keys.source(id)),
  );
  const lanes = await read(store, (await lanesOf(store, trigger)).map(keys.lane));
  const notices = await scanAll(store, partitions.notices(trigger));
  return [
    // A run with no tries is waiting out the back-off of `retry`, which is no claim.
    ...runs.filter(({ value }) => value.tries > 0).map((row) => put(row.key, row, { ...row.value, at: now })),
    ...sources.flatMap((row) =>
      row ? put(row.key, row, { ...row.value, claimedUntil: undefined, failure: undefined }) : [],
    ),
    ...lanes.flatMap((row) =>
      row?.value.building
        ? put(row.key, row, { ...row.value, building: { ...row.value.building, heldUntil: now } })
        : [],
    ),
    ...notices.map((row) => put(row.key, row, { ...row.value, dueAt: now })),
  ];
}

async function forEachNearTimer(ports: Ports, act: (row: Row<Timer>) => Promise<void>): Promise<void> {
  const horizon = ports.clock.now() + SEND_AHEAD_MS;
  await Promise.all(
    partitions.timers(ports.store).map(async (pk) => {
      for await (const rows of scanPages(ports.store, pk)) {
        await pMap(
          rows.filter(({ value }) => value.dueAt <= horizon),
          act,
          { concurrency: 8 },
        );
      }
    }),
  );
}
