import { type Claim, compareInOrder, takes } from '../core/claim.js';
import type { Waiting } from '../core/decide.js';
import { type FileInfo, folderOf } from '../core/file.js';
import type { Lane, Need } from '../core/lane.js';
import { toRunItem } from '../core/run.js';
import { earliest } from '../core/time.js';
import type { SelectSpec, Trigger } from '../core/trigger.js';
import { type Head, hasRows, headsOn, lastEdit, newestChunk, readChunks, readHeads } from './chunks.js';
import type { Chunk } from './ledger.js';
import type { Ports } from './ports.js';
import { MAX_SELECT_ITEMS, select } from './select.js';
import type { Row } from './store.js';
import { TALLY_STEP, type Tallier } from './tally.js';

/** A waiting file, and the chunk that it waits in. */
export interface Entry {
  row: Row<Chunk>;
  file: FileInfo;
}

/** What waits in a lane, and what a run that fired now would take. */
export interface Survey {
  waiting: Waiting;
  claim: Claim;
  /** At most one for each input. */
  markers: Entry[];
  heads: Head[];
}

/** Reads only the ends of each track, unless a condition depends on the files themselves. */
export async function survey(
  ports: Ports,
  trigger: Trigger,
  lane: Lane,
  needs: Need[],
  tallier?: Tallier,
): Promise<Survey> {
  const { store } = ports;
  const heads = await readHeads(
    store,
    lane,
    needs.map(({ track }) => track),
  );
  const newest = await Promise.all(heads.map((head) => newestChunk(store, head)));
  const oldestAt = earliest(heads.map(({ rows }) => rows[0]?.value.at));
  const cutoffAt = Math.max(0, ...newest.map((row) => row?.value.at ?? 0));
  const fileNeeds = needs.filter(({ kind }) => kind !== 'marker');
  const claim: Claim = {
    tracks: fileNeeds.map(({ track }) => track),
    cutoffAt,
    folders: {},
    limit: trigger.maxFilesPerRun,
  };
  const found: Survey = { waiting: { counts: {} }, claim, markers: [], heads };
  if (oldestAt === undefined) return found;

  // After the chunks, so that an edit which they show is never missed here.
  const edit = trigger.waitAfterLastChangeMs > 0 ? await lastEdit(store, lane) : undefined;
  Object.assign(found.waiting, { oldestAt, lastChangeAt: Math.max(cutoffAt, edit?.value ?? 0) });

  for (const need of needs.filter(({ kind }) => kind === 'marker')) await chooseMarker(ports, found, need, fileNeeds);
  const awaitsMarker = found.markers.length < needs.length - fileNeeds.length;
  if (trigger.select && !lane.stray && !awaitsMarker) {
    await countSelected(ports, trigger, trigger.select, lane, found, fileNeeds);
    return found;
  }
  for (const need of fileNeeds) {
    const { track, least } = need;
    // One more than `exactly` shows that there are too many.
    const enough = lane.stray ? 1 : Math.max(trigger.exactly === undefined ? least : least + 1, 1);
    const worthATally = enough > TALLY_STEP && found.markers.length === 0 && hasRows(headsOn(heads, [track]));
    const total =
      tallier && worthATally
        ? await tallier.count(need, claim.cutoffAt, enough)
        : await count(ports, found, claim, track, enough);
    found.waiting.counts[track] = Math.min(total, claim.limit ?? Infinity);
  }
  return found;
}

/** The files that the claim takes from these tracks, in order of arrival. */
export function claimedEntries(
  ports: Ports,
  heads: Head[],
  claim: Claim,
  tracks = claim.tracks,
): AsyncGenerator<Entry[]> {
  return entriesIn(readChunks(ports.store, headsOn(heads, tracks)), claim);
}

/** The files that the claim takes from these chunks, which come oldest first. */
export async function* entriesIn(
  rows: AsyncIterable<Row<Chunk>> | Row<Chunk>[],
  claim: Claim,
): AsyncGenerator<Entry[]> {
  for await (const row of rows) {
    if (row.value.at > claim.cutoffAt) return;
    const files = row.value.files.filter((file) => takes(claim, row.value.origin.input, file));
    if (files.length > 0) yield files.map((file) => ({ row, file }));
  }
}

async function count(ports: Ports, { heads }: Survey, claim: Claim, track: string, enough: number): Promise<number> {
  let total = 0;
  for await (const entries of claimedEntries(ports, heads, claim, [track])) {
    total += entries.length;
    if (total >= enough) break;
  }
  return total;
}

/** The oldest marker with enough files under it, or else just the oldest. */
async function chooseMarker(ports: Ports, found: Survey, { track, input }: Need, fileNeeds: Need[]): Promise<void> {
  const files = fileNeeds.find((need) => need.input === input) as Need;
  const under = ({ file }: Entry): Claim['folders'] => ({ ...found.claim.folders, [input]: folderOf(file.path) });
  const hasEnough = async (marker: Entry): Promise<boolean> =>
    files.least === 0 ||
    (await count(ports, found, { ...found.claim, folders: under(marker) }, files.track, files.least)) >= files.least;

  let chosen: Entry | undefined;
  search: for await (const markers of claimedEntries(ports, found.heads, found.claim, [track])) {
    for (const marker of markers) {
      chosen ??= marker;
      if (!(await hasEnough(marker))) continue;
      chosen = marker;
      break search;
    }
  }
  if (!chosen) return;
  found.markers.push(chosen);
  found.claim.folders = under(chosen);
  // Deleting a marker doesn't withdraw its copies, so a copy must not release the files of a later write.
  if (chosen.row.value.relayed && fileNeeds.length === 1) found.claim.cutoffAt = chosen.row.value.at;
  found.waiting.counts[track] = 1;
}

/** The first `limit` files, in that order or else as they arrived. `last` bounds a claim to the same. */
export async function firstInOrder(
  chunks: AsyncIterable<Entry[]>,
  order: Trigger['order'],
  limit: number,
): Promise<{ picked: Entry[]; last?: Claim['last'] }> {
  let picked: Entry[] = [];
  /** The last of `limit` that have been found. What comes after it need not be sorted. */
  let bar: FileInfo | undefined;
  const keepFirst = (): void => {
    if (order) picked.sort((a, b) => compareInOrder(order, a.file, b.file));
    picked = picked.slice(0, limit);
    bar = picked[limit - 1]?.file;
  };
  for await (const entries of chunks) {
    for (const entry of entries) if (!order || !bar || compareInOrder(order, entry.file, bar) <= 0) picked.push(entry);
    if (!order && picked.length >= limit) break;
    if (picked.length > 2 * limit + 1000) keepFirst();
  }
  keepFirst();
  const last = picked.at(-1)?.file;
  return { picked, last: order && last && { order, modifiedAt: last.modifiedAt, path: last.path } };
}

/** Counts what is left after `order`, the limit and `select`, in that order. */
async function countSelected(
  ports: Ports,
  trigger: Trigger,
  spec: SelectSpec,
  lane: Lane,
  { claim, waiting, heads }: Survey,
  fileNeeds: Need[],
): Promise<void> {
  const limit = Math.min(claim.limit ?? Infinity, MAX_SELECT_ITEMS);
  const { picked, last } = await firstInOrder(claimedEntries(ports, heads, claim), trigger.order, limit);
  Object.assign(claim, { limit, last });

  const items = picked.map(({ row, file }) => toRunItem(row.value.origin, file));
  const selected = items.length > 0 ? await select(ports, spec, lane, items) : items;
  for (const { track, input, kind } of fileNeeds) {
    waiting.counts[track] =
      kind === 'required'
        ? picked.filter(({ row }) => row.value.track === track).length
        : selected.filter((item) => trigger.inputs.length === 1 || item.input === input).length;
  }
}
