import { folderOf } from '../core/file.js';
import { type Chunk, partitions, type TriggerRecord } from './ledger.js';
import { type KeyOf, read, scanPages } from './rows.js';
import type { Store } from './store.js';
import type { Entry } from './survey.js';

/**
 * The chunks that files in the marker's folder and below were last put in, if they are still there, in no order. The
 * files' records lead to them, so this costs what listing the folder does, however much waits elsewhere.
 */
export async function* chunksUnder(store: Store, record: TriggerRecord, marker: Entry): AsyncGenerator<Chunk> {
  const prefix = folderOf(marker.file.path) || undefined;
  const seen = new Set<string>();
  for (const pk of watchesOf(record, marker).flatMap((watch) => partitions.files(store, watch))) {
    for await (const records of scanPages(store, pk, { prefix })) {
      const unseen: KeyOf<Chunk>[] = [];
      for (const { chunk } of records.map(({ value }) => value)) {
        if (!chunk || seen.has(chunk.sk)) continue;
        seen.add(chunk.sk);
        unseen.push(chunk);
      }
      for (const row of await read(store, unseen)) if (row) yield row.value;
    }
  }
}

/** Files go on waiting when their source is changed, so those of earlier sources count too. */
function watchesOf({ watches, former = [] }: TriggerRecord, marker: Entry): string[] {
  const ids = [...watches, ...former.map(({ watch }) => watch)].map(({ id }) => id);
  return [...new Set([marker.row.value.watch, ...ids])];
}
