import { UsageError } from '../core/errors.js';
import { type FileInfo, folderOf } from '../core/file.js';
import { isMarker } from '../core/filter.js';
import { type RunItem, toRunItem, visiblePath } from '../core/run.js';
import { SECOND } from '../core/time.js';
import { type Feed, feedsOf, originOf, sourceOf, watchedSince } from '../engine/feed.js';
import { keys } from '../engine/ledger.js';
import type { Ports } from '../engine/ports.js';
import { read } from '../engine/rows.js';
import { backfillFiles } from '../engine/steer.js';
import { awaitListing } from '../engine/waiters.js';
import { isOverwritten } from './fate-recorded.js';
import { isLocation, pathIn } from './locate.js';
import { readLiveTrigger } from './site.js';

export interface BackfillRequest {
  trigger?: string;
  /** One of a join's inputs. */
  input?: string;
  /** The start of the files' paths below the source, or of their URLs. */
  prefix?: string;
  /** Bounds on their own times: at or after, and before. */
  after?: number;
  before?: number;
  /** Takes the files that have already arrived too. Without it, a backfill can be repeated safely. */
  redeliver?: boolean;
}

/** What a backfill would do. */
export interface BackfillPlan {
  trigger: string;
  files: number;
  bytes: number;
  /** Left out because they have arrived before, and because the trigger's filters or `minSize` skip them. */
  arrived: number;
  filtered: number;
}

interface Found {
  files: FileInfo[];
  listedAt: number;
}

/** Changes nothing. `onFiles` is given each page of those that would count as arrivals. */
export async function planBackfill(
  ports: Ports,
  request: BackfillRequest,
  onFiles: (items: RunItem[], sofar: BackfillPlan) => void = () => {},
): Promise<BackfillPlan> {
  const feeds = await feedsFor(ports, request);
  const plan = emptyPlan(feeds);
  for (const feed of feeds) {
    for await (const { files } of find(feed, request, plan)) {
      onFiles(
        files.map((file) => toRunItem(originOf(feed.input), file)),
        plan,
      );
    }
  }
  return plan;
}

/** Has the files count as arrivals, a page at a time. Answers with what it found, and how many of those did. */
export async function backfill(
  ports: Ports,
  request: BackfillRequest,
  onProgress: (done: number) => void = () => {},
): Promise<BackfillPlan & { added: number }> {
  const feeds = await feedsFor(ports, request);
  const plan = emptyPlan(feeds);
  let [done, added] = [0, 0];
  for (const feed of feeds) {
    const { marker, source, settleMs } = feed.input;
    let markers: FileInfo[] = [];
    let lastListedAt = 0;
    const add = async (files: FileInfo[]): Promise<void> => {
      added += await backfillFiles(feed, files, lastListedAt);
      done += files.length;
      onProgress(done);
    };
    for await (const { files, listedAt } of find(feed, request, plan)) {
      lastListedAt = listedAt;
      await add(files.filter(({ path }) => !isMarker(marker, path)));
      // A marker releases its folder at once, so it is held back until the listing has left that folder.
      markers.push(...files.filter(({ path }) => isMarker(marker, path)));
      const isOpen = ({ path }: FileInfo): boolean => files.at(-1)?.path.startsWith(folderOf(path)) ?? true;
      await add(markers.filter((file) => !isOpen(file)));
      markers = markers.filter(isOpen);
    }
    await add(markers);
    // Files that must settle need a second look, and only a stored wake-up reaches a local host from here.
    if (source.writtenInPlace && done > 0)
      await awaitListing(feed, ports.clock.now() + settleMs + 2 * source.clockSkewMs + SECOND / 10);
  }
  return { ...plan, added };
}

function emptyPlan(feeds: Feed[]): BackfillPlan {
  return { trigger: feeds[0]?.trigger.name ?? '', files: 0, bytes: 0, arrived: 0, filtered: 0 };
}

async function feedsFor(ports: Ports, { trigger, input }: BackfillRequest): Promise<Feed[]> {
  const all = feedsOf(ports, await readLiveTrigger(ports, trigger));
  const feeds = all.filter((feed) => feed.input.name === (input ?? feed.input.name));
  if (feeds.length > 0) return feeds;
  const names = all.map((feed) => feed.input.name).join(', ');
  throw new UsageError(`There is no input named "${input}". ${names ? `There are: ${names}.` : 'Leave out --input.'}`);
}

/** Each page is added to `plan`. */
async function* find(feed: Feed, request: BackfillRequest, plan: BackfillPlan): AsyncGenerator<Found> {
  const { store, clock } = feed.ports;
  const { source: spec, marker, minSize } = feed.input;
  const { prefix: typed = '', after = -Infinity, before = Infinity, redeliver } = request;
  // With a letter after it, the source's own URL is the start of a path too.
  const prefix = isLocation(typed) ? pathIn(spec, `${typed}_`)?.slice(0, -1) : typed;
  if (prefix === undefined) return;
  const beganAt = clock.now();
  for await (const page of (await sourceOf(feed)).list({ folder: folderOf(prefix) })) {
    const inRange = page.files.filter(
      ({ path, modifiedAt }) =>
        visiblePath(spec, path).startsWith(prefix) && modifiedAt >= after && modifiedAt < before,
    );
    const watched = inRange.filter(
      (file) =>
        watchedSince(feed, file.path, file) !== undefined && (file.size >= minSize || isMarker(marker, file.path)),
    );
    const rows = await read(store, redeliver ? [] : watched.map(({ path }) => keys.file(store, feed.watch.id, path)));
    const files = watched.filter((_, index) => {
      const record = rows[index]?.value;
      return record?.standing !== 'taken' || isOverwritten(record);
    });
    plan.files += files.length;
    plan.bytes += files.reduce((sum, { size }) => sum + size, 0);
    plan.arrived += watched.length - files.length;
    plan.filtered += inRange.length - watched.length;
    yield { files, listedAt: page.readAt ?? beganAt };
  }
}
