/**
 * Makes one call of all those that come before `schedule` calls back, and gives each caller its share of the answer.
 * For what costs by the call far more than by the item.
 */
export function pooled<Item, Result>(
  call: (items: Item[]) => Promise<Result[]>,
  schedule: (flush: () => void) => void,
): (items: readonly Item[]) => Promise<Result[]> {
  let pool: { items: Item[]; results: Promise<Result[]> } | undefined;
  return async (items) => {
    if (!pool) {
      const all: Item[] = [];
      const results = new Promise<void>(schedule).then(() => {
        pool = undefined;
        return call(all);
      });
      pool = { items: all, results };
    }
    const start = pool.items.length;
    for (const item of items) pool.items.push(item);
    return (await pool.results).slice(start, start + items.length);
  };
}
