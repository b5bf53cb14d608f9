import { readTriggers } from './catalog.js';
import { checkFormat, keys, type TriggerRecord } from './ledger.js';
import type { Ports } from './ports.js';
import { read } from './rows.js';
import type { Version } from './store.js';

/** Something worked out from all the live triggers. Keeping it fresh takes one read, however many there are. */
export class DefinitionsCache<Value> {
  #known?: { value: Value; version?: Version; checkedAt: number };

  constructor(
    private readonly ports: Ports,
    private readonly derive: (records: TriggerRecord[]) => Value,
  ) {}

  async current(): Promise<Value> {
    const { store, clock, limits } = this.ports;
    const checkedAt = clock.now();
    const known = this.#known;
    if (known && checkedAt < known.checkedAt + limits.definitionsTtlMs) return known.value;
    const [ledger] = await read(store, [keys.ledger]);
    checkFormat(ledger?.value);
    const value =
      known && known.version === ledger?.version
        ? known.value
        : this.derive((await readTriggers(store)).filter(({ removedAt }) => removedAt === undefined));
    this.#known = { value, version: ledger?.version, checkedAt };
    return value;
  }
}
