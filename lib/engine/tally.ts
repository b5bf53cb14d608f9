import type { LaneState, Tally } from '../core/decide.js';
import type { Lane, Need } from '../core/lane.js';
import { DAY, MINUTE } from '../core/time.js';
import { hasOtherLayouts, lastEdit, readChunks, readHeads } from './chunks.js';
import type { Ports } from './ports.js';

// A lane that waits for thousands of files would count them all again at each arrival. So it notes how many are in the
// chunks that no commit still under way can come before, and counts on from there. Chunks never grow, so the sum may be
// too high but not too low: it is enough to go on waiting by, and a lane fires only on a count from the start.

/** Fewer files than this are cheaper to count again than to note. */
export const TALLY_STEP = 1000;

/** Counts for one decision, made at `now`. With `exact`, as for a person to read, no count is too high. */
export class Tallier {
  /** What the lane should remember. It is the object given unless something has changed. */
  tallies: LaneState['tallies'];

  constructor(
    private readonly ports: Ports,
    private readonly lane: Lane,
    private readonly terms: { now: number; exact: boolean },
    known: LaneState['tallies'],
  ) {
    this.tallies = Object.values(known ?? {}).every(({ expiresAt }) => terms.now < expiresAt) ? known : undefined;
  }

  /** How many files wait on the track, up to `enough`. Where that is fewer than it needs, the answer may be too high. */
  async count({ track, least }: Need, cutoffAt: number, enough: number): Promise<number> {
    const known = this.tallies?.[track];
    const usable = known && (!this.terms.exact || (await this.#isExact(known)));
    let counted = usable ? await this.#countOn(known, track, cutoffAt, least) : undefined;
    if (!counted || counted.total >= least) counted = await this.#countOn(await this.#blank(), track, cutoffAt, enough);
    if (counted.total < least && counted.tally !== known) {
      const { [track]: _, ...others } = this.tallies ?? {};
      this.tallies = counted.tally ? { ...others, [track]: counted.tally } : others;
    }
    return counted.total;
  }

  async #isExact({ exactAt }: Tally): Promise<boolean> {
    return ((await lastEdit(this.ports.store, this.lane))?.value ?? 0) < exactAt;
  }

  async #countOn(
    from: Tally,
    track: string,
    cutoffAt: number,
    enough: number,
  ): Promise<{ total: number; tally?: Tally }> {
    const { store } = this.ports;
    const before = this.#settledAt;
    let [total, settled] = [from.count, from.count];
    for await (const { value } of readChunks(store, await readHeads(store, this.lane, [track], from.before))) {
      if (value.at > cutoffAt || total >= enough) break;
      total += value.files.length;
      if (value.at < before) settled = total;
    }
    if (settled - from.count >= TALLY_STEP) return { total, tally: { ...from, count: settled, before } };
    return { total, tally: from.count > 0 ? from : undefined };
  }

  /** No commit that is still under way bears an earlier time. */
  get #settledAt(): number {
    return this.terms.now - this.ports.limits.claimMs - this.ports.limits.skewMs;
  }

  /** Files that are filed anew after a deploy keep their old times, so while any may come, a tally is short-lived. */
  async #blank(): Promise<Tally> {
    const lifeMs = (await hasOtherLayouts(this.ports.store, this.lane)) ? MINUTE : DAY;
    return { count: 0, before: 0, exactAt: this.#settledAt, expiresAt: this.terms.now + lifeMs };
  }
}
