import { type Evidence, isEvent } from '../core/evidence.js';
import type { Ingested } from './ingest.js';

/** A commit that is refused costs about as much as ten reads that were saved. */
const BATCHES_TO_REGAIN_TRUST = 20;

/**
 * Guesses whether one feed's uploads are all of new names, as most are. Their records then need not be read: each is
 * written on condition that there is none, so a wrong guess costs only a second try.
 */
export class Novelty {
  #doubt = 0;

  /** Other evidence may call for no write, and so leave the guess untested. */
  presumesNew(evidence: readonly Evidence[]): boolean {
    return this.#doubt === 0 && evidence.every(isUpload);
  }

  learn(ingested: readonly Ingested[]): void {
    const wasKnown = ingested.some(({ evidence, was }) => was && isUpload(evidence));
    this.#doubt = wasKnown ? BATCHES_TO_REGAIN_TRUST : Math.max(this.#doubt - 1, 0);
  }
}

function isUpload(evidence: Evidence): boolean {
  return isEvent(evidence) && evidence.file !== undefined;
}
