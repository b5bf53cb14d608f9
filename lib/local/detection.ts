import { sourceUrl } from '../core/run.js';
import type { Trigger } from '../core/trigger.js';
import { type Ports, setDetection } from '../engine/index.js';
import type { Chores } from './chores.js';
import { type Detection, nameOfPlace, type Place } from './feed.js';
import type { Address } from './feed-webhooks.js';
import { startFeeds } from './feeds.js';

export interface WatchedInput extends Detection {
  trigger: string;
  input: string;
  url: string;
}

/** Attaches events to every input that can have them, and from then on keeps the ledger told of which do. */
export async function attachEvents(
  ports: Ports,
  triggers: readonly Trigger[],
  chores: Chores,
  listen?: Address,
): Promise<WatchedInput[]> {
  const { signal, log } = chores;
  const places = triggers.flatMap((trigger) => trigger.inputs.map((input) => ({ trigger, input })));
  // A save that is tried again must not undo a later one.
  const latest = new Map<Place, Detection>();
  const save = (place: Place): Promise<void> =>
    setDetection(ports, place.trigger.name, place.input.name, latest.get(place) as Detection);
  const detect = (place: Place, detection: Detection): void => {
    latest.set(place, detection);
    log(`${nameOfPlace(place)}: ${detection.mode === 'poll' ? 'polling' : 'pushed'} now: ${detection.why}`);
    chores.persist(() => save(place));
  };

  const detections = await startFeeds(places, { ports, signal, log, detect }, listen);
  const inputs: WatchedInput[] = [];
  for (const [index, place] of places.entries()) {
    const { trigger, input } = place;
    const [detection, url] = [latest.get(place) ?? (detections[index] as Detection), sourceUrl(input.source)];
    if (input.detect === 'events' && detection.mode === 'poll') {
      const fix = "Put that right, or set detect to 'auto' to poll.";
      throw new Error(`Trigger "${trigger.name}" must have events from ${url}, but ${detection.why}. ${fix}`);
    }
    latest.set(place, detection);
    inputs.push({ trigger: trigger.name, input: input.name, url, ...detection });
  }
  await Promise.all(places.map(save));
  return inputs;
}
