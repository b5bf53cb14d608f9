import type { AzureSettings } from '../config/sources/azure.js';
import { messageOf } from '../core/errors.js';
import type { Input, SourceSpec, Trigger } from '../core/trigger.js';
import { DefinitionsCache } from '../engine/definitions-cache.js';
import {
  EventRouter,
  type Ports,
  raise,
  requestListing,
  type SourceEvent,
  type TriggerRecord,
} from '../engine/index.js';
import { pooled } from '../engine/pooled.js';
import { decodeS3Message } from '../sources/s3/events.js';
import { azureContainer, decodeEventGrid } from './event-grid.js';
import type { Message } from './message.js';
import { decodePubSub } from './pub-sub.js';
import { pushOf, pushSettingsOf, webhookPath } from './push.js';

/** An input whose events are pushed. */
export interface Subscriber {
  trigger: Trigger;
  input: Input;
}

const decoders: Record<string, (body: string) => Message> = {
  s3: (body) => ({ events: decodeS3Message(body) }),
  azure: decodeEventGrid,
  gcs: decodePubSub,
};

/** The subscribers that trust one sender, or read one queue. */
interface Channel {
  subscribers: Subscriber[];
  /** Their containers, by the name that events give each. */
  containers: Map<string, Set<string>>;
  /** Answers for each event with whether it is on record. */
  record(events: SourceEvent[]): Promise<boolean[]>;
}

interface Directory {
  byPath: Map<string, Subscriber>;
  channels: Map<string, Channel>;
}

/** Takes pushed messages into the ledger, whether a webhook or a queue brought them. */
export class Subscriptions {
  private readonly router: EventRouter;
  private readonly directory: DefinitionsCache<Directory>;

  constructor(private readonly ports: Ports) {
    this.router = new EventRouter(ports);
    this.directory = new DefinitionsCache(ports, (records) => this.index(records));
  }

  async all(): Promise<Subscriber[]> {
    return [...(await this.directory.current()).byPath.values()];
  }

  async at(path: string): Promise<Subscriber | undefined> {
    return (await this.directory.current()).byPath.get(path);
  }

  /**
   * Gives a message to every input that shares its channel, so that one subscription can serve many triggers.
   * Throws if it should be delivered again.
   */
  async deliver(addressee: Subscriber, body: string): Promise<Message> {
    const message = await this.decode(addressee, body);
    const channel = (await this.directory.current()).channels.get(channelOf(addressee.input.source));
    if (!channel) return message;
    const events = message.events.flatMap((event) =>
      [...(channel.containers.get(event.container) ?? [])].map((container) => ({ ...event, container })),
    );
    const failed = (await channel.record(events)).filter((recorded) => !recorded);
    if (failed.length > 0) throw new Error(`${failed.length} of its events could not be recorded.`);

    const { folders = [] } = message;
    for (const { trigger, input } of folders.length > 0 ? channel.subscribers : []) {
      const name = nameInEvents(input.source);
      const touched = folders.some(({ container, key }) => container === name && overlap(key, input.source.root));
      if (touched) await requestListing(this.ports, trigger.name, input.name);
    }
    return message;
  }

  private index(records: TriggerRecord[]): Directory {
    const subscribers = records
      .flatMap(({ definition: trigger }) => trigger.inputs.map((input) => ({ trigger, input })))
      .filter(({ input }) => input.detect !== 'poll' && pushOf(input.source));
    const channels = new Map<string, Channel>();
    for (const subscriber of subscribers) {
      const { source } = subscriber.input;
      const [id, name] = [channelOf(source), nameInEvents(source)];
      const channel = channels.get(id) ?? this.newChannel(id);
      channel.subscribers.push(subscriber);
      channel.containers.set(name, (channel.containers.get(name) ?? new Set<string>()).add(source.container));
      channels.set(id, channel);
    }
    return { byPath: new Map(subscribers.map((each) => [pathOf(each), each])), channels };
  }

  private newChannel(id: string): Channel {
    const ingest = async (events: SourceEvent[]): Promise<boolean[]> => {
      const failed = await this.router.ingest(events, (_, input) => channelOf(input.source) === id);
      return events.map((event) => !failed.has(event));
    };
    // Most senders post each event by itself, so the messages that come in one turn of the event loop share a commit.
    return { subscribers: [], containers: new Map(), record: pooled(ingest, setImmediate) };
  }

  private async decode({ trigger, input }: Subscriber, body: string): Promise<Message> {
    let message: Message;
    try {
      message = decoders[input.source.kind]?.(body) ?? { events: [] };
    } catch (error) {
      message = { events: [], unreadable: error instanceof SyntaxError ? 'It is not JSON.' : messageOf(error) };
    }
    if (message.unreadable) {
      const text = `A message about ${input.source.container} can't be read. ${message.unreadable}`;
      await raise(this.ports, { trigger: trigger.name, kind: 'badMessage', subject: input.name, message: text });
    }
    return message;
  }
}

export function pathOf({ trigger, input }: Subscriber): string {
  return webhookPath(trigger.name, input.name);
}

/** The same for sources that trust the same sender, or read the same queue. */
export function channelOf(source: SourceSpec): string {
  const { webhook, queue } = pushSettingsOf(source);
  return JSON.stringify([source.kind, source.endpoint, webhook, queue]);
}

function nameInEvents(source: SourceSpec): string {
  return source.kind === 'azure' ? azureContainer(source.settings as AzureSettings) : source.container;
}

function overlap(folder: string, root: string): boolean {
  return root === '' || `${folder}/`.startsWith(`${root}/`) || root.startsWith(`${folder}/`);
}
