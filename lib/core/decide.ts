import type { Claim } from './claim.js';
import type { Need } from './lane.js';
import type { FireReason } from './run.js';
import type { Trigger } from './trigger.js';

/** What a lane remembers between decisions. Arrivals never write it, so a burst can't starve its dispatcher. */
export interface LaneState {
  /** A run too big for one commit, until when its builder is left to it, and the time of the last chunk it took. */
  building?: { runId: string; claim: Claim; heldUntil: number; reached?: number };
  /** Runs that the target has yet to accept. */
  starting?: string[];
  /** It waits for something that no arrival can change, so arrivals don't wake it. See `isBlocked`. */
  blocked?: true;
  lastFiredAt?: number;
  lastStartAt?: number;
  /** A deadline or a person has called for a run with whatever is there. `manualIfAny` lapses once nothing is. */
  release?: 'deadline' | 'manual' | 'manualIfAny';
  /** The last deadline that passed without its files. */
  missedAt?: number;
  /** The tracks that this partition's deadline run went without. Each fires by itself when it comes. */
  owed?: string[];
  /** By track, while it waits for thousands of files. They only save reading, and may be dropped at any time. */
  tallies?: Record<string, Tally>;
}

/** At most `count` of the files that wait arrived before `before`. */
export interface Tally {
  count: number;
  before: number;
  /** It may include files that have gone since this time. */
  exactAt: number;
  expiresAt: number;
}

export interface Waiting {
  /** By track. A count may stop once it has reached what the lane needs. */
  counts: Record<string, number>;
  /** Both are absent when nothing waits. */
  oldestAt?: number;
  lastChangeAt?: number;
}

export interface Situation {
  trigger: Trigger;
  paused: boolean;
  needs: Need[];
  state: LaneState;
  waiting: Waiting;
  /** Under `maxConcurrentRuns`. */
  freeSlots: number;
  /** When the last whole listing began, for the polled input that is furthest behind; `Infinity` with none polled. */
  listedAt: number;
  now: number;
}

export type Decision =
  | { action: 'idle' }
  | { action: 'fire'; reason: FireReason; missing: Need[] }
  | { action: 'wait'; for: 'resume' | 'start' | 'slot' }
  | { action: 'wait'; for: 'files'; missing: Need[] }
  | { action: 'wait'; for: 'quiet' | 'cooldown'; until: number }
  | { action: 'wait'; for: 'listing'; since: number; until?: number };

/** Whether a lane fires now and, if not, what it waits for. Dispatch acts on this answer and `status` shows it. */
export function decide(situation: Situation): Decision {
  const { trigger, state, waiting, needs, now } = situation;
  if (waiting.oldestAt === undefined && !firesEvenEmpty(state)) return { action: 'idle' };
  const manual = state.release === 'manual' || state.release === 'manualIfAny';
  if (situation.paused && !manual) return { action: 'wait', for: 'resume' };
  if (state.building || state.starting?.length) return { action: 'wait', for: 'start' };

  const unmet = unmetNeeds(trigger, needs, waiting);
  const late = unmet.length > 0 && hasLatecomer(situation, unmet);
  if (unmet.length > 0 && !late && !state.release) return { action: 'wait', for: 'files', missing: unmet };

  const quietAt = (waiting.lastChangeAt ?? now) + trigger.waitAfterLastChangeMs;
  const overdueAt = (waiting.oldestAt ?? now) + (trigger.maxWaitMs ?? Infinity);
  const awaitsQuiet = trigger.waitAfterLastChangeMs > 0 && !state.release;
  const mustBeQuiet = awaitsQuiet && now < overdueAt;
  if (mustBeQuiet && now < quietAt) return { action: 'wait', for: 'quiet', until: Math.min(quietAt, overdueAt) };

  const cooledAt = (state.lastStartAt ?? -Infinity) + trigger.minTimeBetweenTriggersMs;
  if (trigger.minTimeBetweenTriggersMs > 0 && now < cooledAt && !manual) {
    return { action: 'wait', for: 'cooldown', until: cooledAt };
  }
  if (mustBeQuiet && situation.listedAt < quietAt) {
    return { action: 'wait', for: 'listing', since: quietAt, until: overdueAt === Infinity ? undefined : overdueAt };
  }
  if (situation.freeSlots < 1) return { action: 'wait', for: 'slot' };

  if (state.release) return { action: 'fire', reason: manual ? 'manual' : 'deadline', missing: unmet };
  if (late)
    return { action: 'fire', reason: 'late', missing: unmet.filter(({ track }) => state.owed?.includes(track)) };
  if (awaitsQuiet && Math.min(now, situation.listedAt) < quietAt)
    return { action: 'fire', reason: 'maxWait', missing: [] };
  return { action: 'fire', reason: plainReason(needs, awaitsQuiet), missing: [] };
}

export function firesEvenEmpty({ release }: LaneState): boolean {
  return release === 'deadline' || release === 'manual';
}

/** Whether the wait is one that no arrival can end, and whose end wakes the lane by itself. */
export function isBlocked(decision: Decision): boolean {
  return decision.action === 'wait' && ['resume', 'start', 'cooldown', 'slot'].includes(decision.for);
}

/** How soon after a change a lane may have reason to fire that it didn't have before. */
export function leastWaitMs({ inputs, exactly, select, waitAfterLastChangeMs, maxWaitMs }: Trigger): number {
  if (maxWaitMs === undefined) return waitAfterLastChangeMs;
  // The change may complete a set whose oldest file has already waited its longest.
  const awaitsSet =
    inputs.length > 1 || inputs.some(({ marker, require, minFiles }) => marker || require || minFiles > 1);
  return awaitsSet || select || exactly !== undefined ? 0 : Math.min(waitAfterLastChangeMs, maxWaitMs);
}

export function unmetNeeds(trigger: Trigger, needs: Need[], { counts }: Waiting): Need[] {
  return needs.filter(({ track, least }) => {
    const count = counts[track] ?? 0;
    return trigger.exactly === undefined ? count < least : count !== least;
  });
}

/** Something that the deadline run went without is here now, with its marker if its input has one. */
function hasLatecomer({ needs, state, waiting }: Situation, unmet: Need[]): boolean {
  return needs.some(
    ({ track, input }) =>
      state.owed?.includes(track) &&
      (waiting.counts[track] ?? 0) > 0 &&
      !unmet.some((need) => need.kind === 'marker' && need.input === input),
  );
}

function plainReason(needs: Need[], afterQuiet: boolean): FireReason {
  if (needs.some(({ kind }) => kind === 'marker')) return 'marker';
  if (needs.length > 1 || needs.some(({ least }) => least > 1)) return 'complete';
  return afterQuiet ? 'quiet' : 'arrival';
}
