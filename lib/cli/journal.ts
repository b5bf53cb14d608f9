import { SECOND } from '../core/time.js';
import type { Activity } from '../engine/activity.js';
import { formatCount } from '../ops/words.js';
import { formatDuration, plural, printable, say, sayJson } from './output.js';

const GATHER_MS = SECOND;
const PROGRESS_EVERY_MS = 3 * SECOND;

type Arrivals = Extract<Activity, { type: 'files:arrived' | 'files:overwritten' }>;

/** Tells a person what a host does: a line for each run and each incident, and at most one a second for arrivals. */
export class Journal {
  readonly #gathered = new Map<string, Arrivals>();
  /** The trigger of each run whose job was started and has not been seen to end. */
  readonly #running = new Map<string, string>();
  #timer?: NodeJS.Timeout;
  #progressAt = Date.now();

  /** With `json`, each line is the activity itself. */
  constructor(private readonly json = false) {}

  report(activity: Activity): void {
    if (activity.type === 'sweep:done') return;
    if (activity.type === 'run:started') this.#running.set(activity.runId, activity.trigger);
    if (activity.type === 'run:ended' || activity.type === 'run:retrying') this.#running.delete(activity.runId);
    if (this.json) sayJson(activity);
    else if (activity.type === 'files:arrived' || activity.type === 'files:overwritten') this.#gather(activity);
    else if (activity.type !== 'listing:progress' || this.#progressIsDue(activity.first)) this.#tell(activity);
  }

  note(message: string, trigger = ''): void {
    this.#flush();
    if (this.json) sayJson({ type: 'note', trigger, message });
    else say(printable([new Date().toTimeString().slice(0, 8), trigger, message].filter(Boolean).join('  ')));
  }

  stopped(): void {
    for (const [runId, trigger] of this.#running) {
      this.note(`${runId} was under way; the next start follows it up, and runs it again if it was cut off`, trigger);
    }
    this.note('stopped');
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const gathered = [...this.#gathered.values()];
    this.#gathered.clear();
    for (const arrivals of gathered) this.#tell(arrivals);
  }

  #gather(arrivals: Arrivals): void {
    const key = `${arrivals.type} ${arrivals.trigger}`;
    const earlier = this.#gathered.get(key);
    this.#gathered.set(key, earlier ? { ...earlier, count: earlier.count + arrivals.count } : arrivals);
    this.#timer ??= setTimeout(() => this.#flush(), GATHER_MS).unref();
  }

  #progressIsDue(first: boolean): boolean {
    if (!first || Date.now() - this.#progressAt < PROGRESS_EVERY_MS) return false;
    this.#progressAt = Date.now();
    return true;
  }

  #tell(activity: Activity): void {
    const text = describe(activity);
    if (text && 'trigger' in activity) this.note(text, activity.trigger);
  }
}

function describe(activity: Activity): string | undefined {
  switch (activity.type) {
    case 'files:arrived':
      return `arrived: ${some(activity)}`;
    case 'files:overwritten':
      return `overwritten, which doesn't fire (see onOverwrite): ${some(activity)}`;
    case 'listing:progress':
      return `listing what is already there: ${plural(activity.files, 'file')} so far`;
    case 'listing:done':
      return activity.first && activity.files > 0 ? `listed ${plural(activity.files, 'file')}` : undefined;
    case 'run:started':
      return `started ${activity.runId} with ${plural(activity.count, 'arrival')}${activity.reason === 'arrival' ? '' : ` (${activity.reason})`}`;
    case 'run:retrying':
      return `${activity.runId} failed${because(activity)}; attempt ${activity.attempt} follows`;
    case 'run:ended':
      if (activity.outcome === 'started') return undefined;
      return `${activity.runId} ${OUTCOMES[activity.outcome]} after ${formatDuration(activity.tookMs)}${because(activity)}`;
    case 'incident:opened':
    case 'incident:resolved':
      // The run's own line says that it failed, and a later run's success doesn't mend it.
      if (activity.incident.kind === 'jobFailed') return undefined;
      return `${activity.type === 'incident:opened' ? 'problem' : 'resolved'}: ${activity.incident.message}`;
    default:
      return undefined;
  }
}

const OUTCOMES = { succeeded: 'succeeded', failed: 'failed', parked: 'was parked', unknown: 'was lost sight of' };

function some({ example, count }: Arrivals): string {
  return count === 1 ? example : `${example} and ${formatCount(count - 1)} more`;
}

function because({ detail }: { detail?: string }): string {
  return detail ? `: ${detail}` : '';
}
