import pMap from 'p-map';
import { backoffMs } from '../core/backoff.js';
import { messageOf } from '../core/errors.js';
import { reconcileIntervalMs } from '../core/pace.js';
import { sourceUrl } from '../core/run.js';
import { earliest, HOUR, MINUTE, SECOND } from '../core/time.js';
import { modeOf } from './detection.js';
import { currentEra, type Feed, feedOf } from './feed.js';
import { Landmarks } from './landmarks.js';
import { type Chunk, type Detection, keys, partitions, type SourceState, type Trouble } from './ledger.js';
import { compareListing, type Stretch } from './listing.js';
import { awaitedLook, lookAgain, nextLookAt } from './look.js';
import { EVENT_GRACE_MS, judgeSuspect, watchForMissedEvents } from './missed-events.js';
import type { Ports } from './ports.js';
import { type PartitionOf, put, read, scan, scanAll } from './rows.js';
import { LoginRefused } from './source.js';
import { armLane, type Outcome } from './timers.js';
import { awaitListing, release } from './waiters.js';

/** A bucket's new notification rule can take this long to hold everywhere. */
const RULE_DELAY_MS = 5 * MINUTE;

/** Has an input listed as soon as may be, by a pass that begins after now. */
export async function requestListing(ports: Ports, trigger: string, input: string): Promise<void> {
  const [record] = await read(ports.store, [keys.trigger(trigger)]);
  const feed = feedOf(ports, record?.value, input);
  if (feed) await awaitListing(feed, ports.clock.now());
}

/** Lists an input if that is due, or carries on with the listing under way, until `stopAt`. */
export async function poll(feed: Feed, stopAt: number): Promise<Outcome> {
  const { store, clock, limits } = feed.ports;
  const key = keys.source(feed.watch.id);
  const [row, detectionRow] = await read(store, [key, keys.detection(feed.watch.id)]);
  const detection = detectionRow?.value;
  let state = row?.value ?? {};
  let dueAt = await nextListingAt(feed, state, detection);

  if (dueAt <= clock.now()) {
    const claimedUntil = clock.now() + limits.claimMs;
    const version = await store.commit([put(key, row, { ...state, claimedUntil })]);
    if (version === undefined) return { next: claimedUntil, trouble: troubleOf(feed, state) };
    state = await listSlice(feed, { ...state, claimedUntil: undefined }, detection, stopAt);
    await store.commit([put(key, { key, version, value: state }, state)]);
    // Only now are the waiters read: one that found the claim held is sure to be seen.
    dueAt = await nextListingAt(feed, state, detection);
  }
  return { next: dueAt === Infinity ? undefined : dueAt, trouble: troubleOf(feed, state) };
}

/** Also wakes those who waited for a listing that has been made. */
async function nextListingAt(feed: Feed, state: SourceState, detection: Detection | undefined): Promise<number> {
  const { ports, input, watch } = feed;
  const { claimedUntil = 0, lastListing: last, failure, pass, suspect } = state;
  if (claimedUntil > ports.clock.now()) return claimedUntil;
  const waiters = await scanAll(ports.store, partitions.listingWaiters(watch.id));
  const listedAt = last?.startedAt ?? -Infinity;
  await release(
    ports,
    waiters.filter(({ value }) => value.at <= listedAt),
  );

  if (failure) {
    // Events that are attached anew, or a request, are a sign that the source may be back.
    const signs = [detection?.since, ...waiters.map(({ value }) => value.at)];
    return earliest([failure.retryAt, ...signs.filter((at = 0) => at > (failure.triedAt ?? Infinity))]) as number;
  }
  if (pass || last?.era !== currentEra(feed)) return currentEra(feed);
  const pushed = modeOf(input, detection, state).mode === 'events';
  const interval = pushed ? reconcileIntervalMs(input, last.files) : input.pollIntervalMs;
  const catchUps = detection ? [detection.since] : [];
  if (detection && pushed && interval < Infinity && !input.source.writtenInPlace)
    catchUps.push(detection.since + RULE_DELAY_MS);
  const calls = [...catchUps, ...waiters.map(({ value }) => value.at)].filter((at) => at > listedAt);
  // A listing that takes longer than its interval still leaves the source a moment's rest.
  const regular = Math.max(last.startedAt + interval, last.endedAt + Math.min(interval / 4, SECOND));
  return earliest([regular, last.settleAt, suspect && suspect.at + EVENT_GRACE_MS, ...calls]) as number;
}

async function listSlice(
  feed: Feed,
  before: SourceState,
  detection: Detection | undefined,
  stopAt: number,
): Promise<SourceState> {
  const { ports, trigger, input } = feed;
  const state = await judgeSuspect(feed, before, detection);
  const pushed = modeOf(input, detection, state).mode === 'events';
  const pass = { ...(state.pass ?? { startedAt: ports.clock.now(), era: currentEra(feed), files: 0 }) };
  const progress = { trigger: trigger.name, input: input.name, first: state.lastListing?.era !== pass.era };
  const landmarks = new Landmarks(state.landmarks, pass.after);
  const woken = new Set<string>();
  const absorb = async (stretch: Stretch): Promise<void> => {
    Object.assign(state, watchForMissedEvents(feed, state, detection, stretch), { volume: stretch.volume });
    if (pushed) await lookAgain(feed, stretch.ingested, awaitedLook);
    else pass.settleAt = earliest([pass.settleAt, nextLookAt(stretch.ingested)]);
    await wakeFedLanes(ports, stretch, woken);
    pass.files += stretch.files;
    pass.after = stretch.through ?? pass.after;
    landmarks.note(stretch);
  };

  try {
    for await (const stretch of compareListing(feed, before, {
      folder: '',
      after: pass.after,
      landmarks: state.landmarks,
    })) {
      await absorb(stretch);
      if (stretch.through === undefined) break;
      ports.report({ type: 'listing:progress', ...progress, files: pass.files });
      if (ports.clock.now() >= stopAt) return { ...state, pass, failure: undefined, landmarks: landmarks.all };
    }
  } catch (error) {
    // A pass that got nowhere starts afresh, so that it is dated by when it really looked.
    return { ...state, pass: pass.after === undefined ? undefined : pass, failure: failureOf(feed, state, error) };
  }
  ports.report({ type: 'listing:done', ...progress, files: pass.files });
  const { after: _, ...listing } = pass;
  const lastListing = { ...listing, endedAt: ports.clock.now() };
  return { ...state, pass: undefined, failure: undefined, lastListing, landmarks: landmarks.all };
}

/** An event's timer follows its commit. If a crash parts them and the event is not handled again, only this wakes it. */
async function wakeFedLanes(ports: Ports, { fed }: Stretch, done: Set<string>): Promise<void> {
  const wake = async (pk: PartitionOf<Chunk>): Promise<void> => {
    if (done.has(pk)) return;
    done.add(pk);
    const [chunk] = await scan(ports.store, pk, { limit: 1 });
    if (chunk) await armLane(ports, chunk.value.lane, ports.clock.now());
  };
  await pMap(fed, wake, { concurrency: 16 });
}

function failureOf({ ports, input }: Feed, { failure }: SourceState, error: unknown): SourceState['failure'] {
  const now = ports.clock.now();
  const count = (failure?.count ?? 0) + 1;
  const refused = error instanceof LoginRefused;
  const waitMs = refused
    ? backoffMs(count, ports.random(), 15 * MINUTE, 6 * HOUR)
    : backoffMs(count, ports.random(), SECOND, Math.min(input.pollIntervalMs, 5 * MINUTE));
  const times = { since: failure?.since ?? now, triedAt: refused ? undefined : now, retryAt: now + waitMs };
  return { count, message: messageOf(error), ...times };
}

function troubleOf({ input }: Feed, { failure, missed }: SourceState): Trouble | undefined {
  const url = sourceUrl(input.source);
  if (failure) return { kind: 'sourceFailing', message: `${url} can't be listed: ${failure.message}` };
  if (!missed) return undefined;
  const message = `No event came for ${missed.path} in ${url}, so it is polled until events return. Check its notifications.`;
  return { kind: 'eventsMissed', message };
}
