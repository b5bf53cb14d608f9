import type { Trigger } from '../core/trigger.js';
import { type Activity, readSourceStatus, readTriggers, type TriggerRecord } from '../engine/index.js';
import type { WatchedInput } from '../local/detection.js';
import type { Host } from '../local/host.js';
import { checkTarget } from './check-findings.js';
import type { Journal } from './journal.js';
import { formatDuration } from './output.js';

interface InputState {
  id: string;
  trigger: string;
  line: string;
  failure?: string;
  everListed: boolean;
}

/** Says `watching` of each input once its later files are sure to count as new, and what is wrong at the start. */
export class Announcer {
  /** The line for each input that has yet to be listed. */
  readonly #unlisted = new Map<string, string>();
  #started = false;

  constructor(private readonly journal: Journal) {}

  /** Stands between the host and the journal. */
  readonly report = (activity: Activity): void => {
    // `announce` tells of a source that fails at the start.
    if (!this.#started && 'incident' in activity && activity.incident.kind === 'sourceFailing') return;
    this.journal.report(activity);
    if (activity.type !== 'listing:done') return;
    const line = this.#unlisted.get(idOf(activity));
    if (line && this.#unlisted.delete(idOf(activity))) this.journal.note(line, activity.trigger);
  };

  /** Throws if no source has ever worked: that is a mistake to put right, and no outage to sit through. */
  async announce(host: Host): Promise<void> {
    this.#started = true;
    const inputs = await statesOf(host);
    if (inputs.every(({ failure, everListed }) => failure && !everListed)) throw new Error(inputs[0]?.failure);
    for (const { id, trigger, line, failure, everListed } of inputs) {
      if (failure) this.journal.note(`problem: ${failure}`, trigger);
      if (failure && !everListed) this.#unlisted.set(id, line);
      else this.journal.note(line, trigger);
    }
    for (const trigger of host.options.triggers) await this.#checkCommand(host, trigger);
  }

  /** Better to hear of a mistyped program now than when the first files come. */
  async #checkCommand({ ports }: Host, { name, target }: Trigger): Promise<void> {
    if (target.type !== 'command') return;
    for (const { level, message } of await checkTarget(ports.target(target, name))) {
      if (level === 'error') this.journal.note(`problem: ${message}`, name);
    }
  }
}

async function statesOf({ ports: { store }, inputs }: Host): Promise<InputState[]> {
  const states: InputState[] = [];
  const records = new Map((await readTriggers(store)).map((record) => [record.definition.name, record]));
  for (const watched of inputs) {
    const record = records.get(watched.trigger) as TriggerRecord;
    const { failure, lastListing } = await readSourceStatus(store, record, watched.input);
    const everyMs = record.definition.inputs.find(({ name }) => name === watched.input)?.pollIntervalMs ?? 0;
    const how = watched.mode === 'poll' ? `polled every ${formatDuration(everyMs)}` : 'pushed';
    states.push({
      id: idOf(watched),
      trigger: watched.trigger,
      line: `watching ${watched.url} (${how}: ${watched.why})${record.paused ? '; paused until landfall resume' : ''}`,
      failure: failure?.message,
      everListed: lastListing !== undefined,
    });
  }
  return states;
}

function idOf({ trigger, input }: Pick<WatchedInput, 'trigger' | 'input'>): string {
  return `${trigger}/${input}`;
}
