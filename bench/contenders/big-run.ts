// So many files wait in a paused trigger. The timing is from its resume to the start of the one run that has them all.
import assert from 'node:assert';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { setPaused } from '../../lib/engine/index.js';
import { SqliteStore } from '../../lib/stores/sqlite.js';
import { pathOf, Rig, range } from './engine.js';
import { given, measure } from './measure.js';

// As the local host sets it.
setFlagsFromString('--heap-growing-percent=30');

const { files, dir } = given<{ files: number; dir: string }>();
const rig = new Rig(new SqliteStore(join(dir, 'ledger.db')));
await rig.deploy({ bench: { paused: true } });
for (let first = 0; first < files; first += 1000) await rig.land(range(first, 1000).map(pathOf));

await measure(
  async () => {
    await setPaused(rig.ports, 'bench', false);
    await rig.until(files);
  },
  async () => {
    await rig.checkEachOnce(files);
    assert.equal(rig.runs, 1);
  },
);
