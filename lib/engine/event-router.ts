import { messageOf } from '../core/errors.js';
import type { Evidence } from '../core/evidence.js';
import { SOURCE_ITSELF } from '../core/file.js';
import { SECOND } from '../core/time.js';
import type { Input, Trigger } from '../core/trigger.js';
import { DefinitionsCache } from './definitions-cache.js';
import { type Feed, feedsOf, watchedSince } from './feed.js';
import { ask, ingest } from './ingest.js';
import { lookAgain } from './look.js';
import { Novelty } from './novelty.js';
import type { Ports } from './ports.js';
import type { SourceEvent } from './source.js';

/** Listings round a write's time to the second, so the time that its event gives is this close to theirs. */
const EVENT_TIME_ERROR_MS = SECOND;

interface Route extends Feed {
  novelty: Novelty;
}

/** By container and root. An event costs a look-up for each folder in its key, however many triggers there are. */
type Routes = Map<string, Route[]>;

interface Routed {
  event: SourceEvent;
  path: string;
}

/** Hands notifications to the triggers that watch their keys. */
export class EventRouter {
  readonly #routes: DefinitionsCache<Routes>;

  constructor(private readonly ports: Ports) {
    this.#routes = new DefinitionsCache(ports, (all) => routesOf(all.flatMap((record) => feedsOf(ports, record))));
  }

  /** Answers with the events that must come again. One trigger's trouble doesn't hold up another's events. */
  async ingest(
    events: readonly SourceEvent[],
    accepts: (trigger: Trigger, input: Input) => boolean = () => true,
  ): Promise<Set<SourceEvent>> {
    const feeds = await this.#routes.current();
    const byFeed = new Map<Route, Routed[]>();
    for (const event of events) {
      for (const [feed, path] of watchers(feeds, event)) {
        if (accepts(feed.trigger, feed.input))
          byFeed.get(feed)?.push({ event, path }) ?? byFeed.set(feed, [{ event, path }]);
      }
    }
    const failed = new Set<SourceEvent>();
    await Promise.all(
      [...byFeed].map(([feed, routed]) =>
        ingestEvents(feed, routed).catch((error: unknown) => {
          for (const { event } of routed) failed.add(event);
          this.ports.report({
            type: 'events:deferred',
            trigger: feed.trigger.name,
            count: routed.length,
            cause: messageOf(error),
          });
        }),
      ),
    );
    return failed;
  }
}

function routesOf(all: Feed[]): Routes {
  const routes: Routes = new Map();
  for (const feed of all.filter(({ input }) => input.detect !== 'poll')) {
    const place = `${feed.input.source.container}\n${feed.input.source.root}`;
    routes.set(place, [...(routes.get(place) ?? []), { ...feed, novelty: new Novelty() }]);
  }
  return routes;
}

function* watchers(feeds: Routes, { container, key }: SourceEvent): Generator<[Route, string]> {
  const at = (root: string): Route[] => feeds.get(`${container}\n${root}`) ?? [];
  if (key.endsWith('/') || key === '') return;
  for (const feed of at('')) yield [feed, key];
  for (let slash = key.indexOf('/', 1); slash !== -1; slash = key.indexOf('/', slash + 1)) {
    for (const feed of at(key.slice(0, slash))) yield [feed, key.slice(slash + 1)];
  }
  for (const feed of at(key)) if (feed.input.source.mayBeFile) yield [feed, SOURCE_ITSELF];
}

async function ingestEvents(feed: Route, routed: Routed[]): Promise<void> {
  const { writtenInPlace } = feed.input.source;
  const evidence: Evidence[] = [];
  const questions: Evidence[] = [];
  for (const { path, event } of routed) {
    const { at, sequencer, change, closed } = event;
    if (closed === false && !writtenInPlace) continue;
    const file = typeof change === 'string' ? undefined : { path, timeErrorMs: EVENT_TIME_ERROR_MS, ...change };
    if (at < (watchedSince(feed, path, file) ?? Infinity)) continue;
    const asks = change === 'ask' || (writtenInPlace && file);
    (asks ? questions : evidence).push({ path, file, at, sequencer, closed, heard: true });
  }
  const answers = (await ask(feed, questions)).flatMap((answer, index): Evidence[] => {
    const { at, closed } = questions[index] as Evidence;
    const since = watchedSince(feed, answer.path, answer.file);
    if (since === undefined) return [];
    // Taking one version away can lay bare another that is older than the trigger. A renamed file only looks as old.
    const oldBefore = feed.input.includeExisting || closed !== undefined ? undefined : since;
    const writtenSince = (answer.file?.modifiedAt ?? at) > at + EVENT_TIME_ERROR_MS;
    return [{ ...answer, oldBefore, closed: closed && writtenSince ? undefined : closed }];
  });
  const all = [...evidence, ...answers];
  const known = feed.novelty.presumesNew(all) ? new Map() : undefined;
  const ingested = await ingest(feed, all, { redelivered: true, known });
  feed.novelty.learn(ingested);
  await lookAgain(feed, ingested);
}
