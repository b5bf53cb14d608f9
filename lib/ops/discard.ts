import { UsageError } from '../core/errors.js';
import type { Lane } from '../core/lane.js';
import { lanesOf, readChunks, readHeads } from '../engine/chunks.js';
import { type Chunk, keys, partitions } from '../engine/ledger.js';
import type { Ports } from '../engine/ports.js';
import { read, remove, retryConflicts, scanAll } from '../engine/rows.js';
import { end } from '../engine/run-state.js';
import { laneWrite } from '../engine/seal.js';
import type { Row } from '../engine/store.js';
import { commitAndWake } from '../engine/timers.js';
import { isLive, readTrigger } from './site.js';

/** Even of the largest, this many fit one commit. It is also what the first two reads of a lane's chunks bring. */
const CHUNKS_A_COMMIT = 20;

/** Forgets what waits in a removed trigger, and parks its unstarted runs. The files themselves are left alone. */
export async function discard(ports: Ports, trigger: string): Promise<{ files: number; runs: number }> {
  if (isLive(await readTrigger(ports, trigger))) {
    throw new UsageError(`Only what waits in a removed trigger can be discarded, and ${trigger} is still in use.`);
  }
  const dropped = { files: 0, runs: 0 };
  for (const lane of await lanesOf(ports.store, trigger)) dropped.files += await empty(ports, lane);
  for (const { value } of await scanAll(ports.store, partitions.activeRuns(trigger))) {
    if (await park(ports, value.lane, value.runId)) dropped.runs++;
  }
  return dropped;
}

async function empty(ports: Ports, lane: Lane): Promise<number> {
  for (let files = 0; ; ) {
    const rows: Row<Chunk>[] = [];
    for await (const row of readChunks(ports.store, await readHeads(ports.store, lane))) {
      if (rows.push(row) === CHUNKS_A_COMMIT) break;
    }
    if (rows.length === 0) {
      // The lane finds itself empty, and so ends its incident.
      await commitAndWake(ports, [], [{ kind: 'lane', ...lane }]);
      return files;
    }
    if ((await ports.store.commit(rows.map(remove))) === undefined) continue;
    for (const { value } of rows) files += value.files.length;
  }
}

function park(ports: Ports, lane: Lane, runId: string): Promise<boolean> {
  return retryConflicts(ports, async () => {
    const [row, state] = await read(ports.store, [keys.activeRun(lane.trigger, runId), keys.lane(lane)]);
    if (row?.value.phase !== 'starting' && row?.value.phase !== 'queued') return false;
    const now = ports.clock.now();
    const starting = state?.value.starting?.filter((other) => other !== runId);
    const { writes } = end(row, row.value, now, 'parked', 'Discarded after its trigger was removed.');
    writes.push(laneWrite(lane, state, { ...state?.value, starting }, now));
    const version = await commitAndWake(ports, writes, [{ kind: 'runs', trigger: lane.trigger }]);
    return version === undefined ? undefined : true;
  });
}
