import { type Decision, isBlocked } from '../core/decide.js';
import { folderOf } from '../core/file.js';
import { type Lane, layoutOf, partitionLabel } from '../core/lane.js';
import { isInDoubt } from '../core/observe.js';
import { sourceUrl, visiblePath } from '../core/run.js';
import { DAY, earliest, HOUR, MINUTE, SECOND } from '../core/time.js';
import { type Assessment, assess } from './assess.js';
import { hasChunks } from './chunks.js';
import { lateIncident } from './deadline.js';
import { feedsOf } from './feed.js';
import { resolve, Troubled, troubleFrom } from './incidents.js';
import { launch } from './launch.js';
import { keys, type TriggerRecord, type Trouble } from './ledger.js';
import { compareListing } from './listing.js';
import { lookAgain, nextLookAt } from './look.js';
import type { Ports, Wake } from './ports.js';
import { refile } from './refile.js';
import { relayMarker } from './relay.js';
import { read } from './rows.js';
import { continueRun, laneWrite, openRuns, type Sealed } from './seal.js';
import type { Entry } from './survey.js';
import type { Outcome } from './timers.js';
import { awaitListing, awaitSlot } from './waiters.js';

/** Others wake a lane that waits for them. It looks again by itself after this long, in case they could not. */
const BACKSTOP_MS = 10 * MINUTE;

/** After losing this many commits in a row, a dispatcher leaves the lane to the one that is winning them. */
const MAX_CONFLICTS = 3;

/** What one dispatcher remembers from round to round. */
interface Visit {
  /** The run that it is building. */
  builds: boolean;
  /** The markers whose folders it has listed. */
  listed: Set<string>;
  stopAt: number;
}

type Round = Outcome | 'again' | 'conflict';

/** Decides for a lane and acts, again and again, until there is nothing to do but wait. */
export async function dispatch(ports: Ports, first: TriggerRecord, lane: Lane, stopAt: number): Promise<Outcome> {
  const visit: Visit = { builds: false, listed: new Set(), stopAt };
  for (let record = first, conflicts = 0; ; ) {
    const round = await dispatchOnce(ports, record, lane, visit);
    if (typeof round === 'object') return round;
    conflicts = round === 'conflict' ? conflicts + 1 : 0;
    if (conflicts >= MAX_CONFLICTS) return { next: ports.clock.now() + SECOND / 4 };
    if (ports.clock.now() >= stopAt) return { next: ports.clock.now() };
    record = (await read(ports.store, [keys.trigger(lane.trigger)]))[0]?.value ?? record;
  }
}

async function dispatchOnce(ports: Ports, record: TriggerRecord, lane: Lane, visit: Visit): Promise<Round> {
  const current = record.removedAt === undefined && lane.layout === layoutOf(record.definition);
  const assessment = current && !visit.builds ? await assess(ports, record, lane) : undefined;
  const state = assessment ? assessment.rows.state : (await read(ports.store, [keys.lane(lane)]))[0];

  const building = state?.value.building;
  if (building && !visit.builds && building.heldUntil > ports.clock.now()) return { next: building.heldUntil };
  if (building) return start(ports, record, await continueRun(ports, lane, state, visit.stopAt), visit);
  if (visit.builds) return start(ports, record, undefined, visit);

  // Deciding again after the mark has changed is what finds the arrivals that it kept from waking the lane.
  const blocked = (assessment && isBlocked(assessment.decision)) || undefined;
  const tallies = assessment?.tallies;
  const was = state?.value ?? {};
  const release = assessment?.decision.action === 'idle' ? undefined : was.release;
  const outdated = blocked !== was.blocked || tallies !== was.tallies || release !== was.release;
  if (outdated && assessment?.decision.action !== 'fire') {
    const mark = laneWrite(lane, state, { ...was, blocked, tallies, release }, ports.clock.now());
    return (await ports.store.commit([mark])) === undefined ? 'conflict' : 'again';
  }
  if (!assessment) return record.removedAt === undefined ? refile(ports, record, lane) : holdForReturn(ports, lane);

  const { decision, situation } = assessment;
  if (decision.action === 'idle') return {};
  if (decision.action === 'wait') return wait(ports, assessment, decision);

  const unlisted = assessment.survey.markers.filter(
    (marker) => !marker.row.value.relayed && !visit.listed.has(markerId(marker)),
  );
  if (unlisted.length > 0) return listMarkerFolders(ports, record, unlisted, visit);
  if (lane.relay !== undefined) return relayMarker(ports, assessment, visit.stopAt);
  if (situation.state.missedAt !== undefined && decision.missing.length === 0) {
    await resolve(ports, lateIncident(lane, situation.state.missedAt));
  }
  visit.listed.clear();
  return start(ports, record, await openRuns(ports, assessment, decision, visit.stopAt), visit);
}

async function start(ports: Ports, record: TriggerRecord, sealed: Sealed[] | undefined, visit: Visit): Promise<Round> {
  visit.builds = sealed?.length === 0;
  if (!sealed) return 'conflict';
  if (sealed.length > 0) await launch(ports, record, sealed, 'lane');
  return 'again';
}

async function wait(
  ports: Ports,
  assessment: Assessment,
  decision: Extract<Decision, { action: 'wait' }>,
): Promise<Outcome> {
  const { now, waiting, trigger } = assessment.situation;
  const wake: Wake = { kind: 'lane', ...assessment.lane };
  switch (decision.for) {
    case 'quiet':
    case 'cooldown':
      return { next: decision.until };
    case 'resume':
      return { next: now + HOUR };
    case 'start':
      return { next: now + BACKSTOP_MS };
    case 'slot':
      await awaitSlot(ports, wake, waiting.oldestAt ?? 0);
      return { next: now + BACKSTOP_MS };
    case 'listing':
      for (const { feed, listedAt } of assessment.polled) {
        if (listedAt < decision.since) await awaitListing(feed, decision.since, wake);
      }
      return { next: earliest([decision.until, now + BACKSTOP_MS]) };
    case 'files': {
      const staleAt = (waiting.oldestAt ?? now) + trigger.staleAfterMs;
      if (assessment.lane.stray) return { next: now + DAY, trouble: strayTrouble(assessment) };
      const recountAt = Object.values(assessment.tallies ?? {}).map(({ expiresAt }) => expiresAt);
      if (now < staleAt) return { next: earliest([staleAt, ...recountAt]) };
      const set = partitionLabel(assessment.lane) || 'A set of files';
      const lacks = decision.missing.map(({ label }) => label).join(', ');
      const message = `${set} has been incomplete since ${new Date(waiting.oldestAt ?? now).toISOString()}: it waits for ${lacks}.`;
      return { next: earliest([now + DAY, ...recountAt]), trouble: { kind: 'setIncomplete', message } };
    }
  }
}

function strayTrouble({ survey, situation }: Assessment): Trouble {
  const chunk = survey.heads.find(({ rows }) => rows.length > 0)?.rows[0]?.value;
  const input = situation.trigger.inputs.find(({ name }) => name === chunk?.origin.input);
  const path = chunk?.files[0] && visiblePath(chunk.origin, chunk.files[0].path);
  const templates = (input?.require ?? [input?.partitionBy ?? 'any input']).join(' or ');
  const message = `${path} doesn't fit ${templates}. It waits until the template is changed or the file is removed.`;
  return { kind: 'fileUnusable', message };
}

/**
 * A marker can overtake its data, in a queue and in a listing, so its folder is listed before it releases anything. It
 * is listed again if a file there has yet to settle, or changed too lately for this listing to count.
 */
async function listMarkerFolders(ports: Ports, record: TriggerRecord, markers: Entry[], visit: Visit): Promise<Round> {
  let settledAt: number | undefined;
  for (const marker of markers) {
    visit.listed.add(markerId(marker));
    const feed = feedsOf(ports, record).find(({ watch }) => watch.id === marker.row.value.watch);
    if (!feed) continue;
    const [state] = await read(ports.store, [keys.source(feed.watch.id)]);
    try {
      for await (const { ingested } of compareListing(feed, state?.value ?? {}, {
        folder: folderOf(marker.file.path),
      })) {
        await lookAgain(feed, ingested);
        const doubtful = ingested.find(({ was, evidence }) => was && isInDoubt(was, evidence));
        settledAt = earliest([settledAt, nextLookAt(ingested), doubtful?.evidence.until]);
      }
    } catch (error) {
      const { kind, message } = troubleFrom(
        error,
        'sourceFailing',
        `${sourceUrl(feed.input.source)} can't be listed: `,
      );
      throw new Troubled(kind, message);
    }
  }
  return settledAt === undefined ? 'again' : { next: settledAt };
}

function markerId({ row, file }: Entry): string {
  return JSON.stringify([row.key.sk, file]);
}

async function holdForReturn(ports: Ports, lane: Lane): Promise<Outcome> {
  if (!(await hasChunks(ports.store, lane))) return {};
  const message = `The trigger was removed while files waited. They are kept, and fire if ${lane.trigger} is added again.`;
  return { next: ports.clock.now() + DAY, trouble: { kind: 'triggerRemoved', message } };
}
