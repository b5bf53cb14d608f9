import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import {
  type AttributeValue,
  BatchGetItemCommand,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type TransactionCanceledException,
  type TransactWriteItem,
  TransactWriteItemsCommand,
} from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import { backoffMs } from '../core/backoff.js';
import { comparePaths } from '../core/file.js';
import { batches } from '../engine/rows.js';
import type { Key, Range, Row, Store, Version, Write } from '../engine/store.js';

/** `pk`, `sk`, `v` for the version, `d` for the value as JSON (deflated if long), and `ttl`. Names are billed with every write. */
type Item = Record<string, AttributeValue>;

const KEYS_PER_READ = 100;
const MOST_TRIES = 10;

/** Writes are billed by the KB, and lists of files shrink to a third. What fits in one with its keys stays readable. */
const LONGEST_PLAIN_JSON = 850;

/** What repeats in such a list is near at hand, and a small window is much cheaper to set up. */
const DEFLATE = { level: 1, windowBits: 12, memLevel: 5 };

/** Errors, and reasons for a cancelled transaction, that mean only "not now". */
const BUSY = /^(TransactionConflict|TransactionInProgress|Throttling|ProvisionedThroughputExceeded|RequestLimit)/;

/** The ledger on AWS. */
export class DynamoDbStore implements Store {
  readonly shards = 16;
  readonly maxWrites = 100;
  readonly maxKeyBytes = 1024;

  constructor(
    private readonly client: DynamoDBClient,
    private readonly table: string,
  ) {}

  async get(keys: readonly Key[]): Promise<(Row | undefined)[]> {
    // DynamoDB refuses a batch that names a key twice.
    const distinct = [...new Map(keys.map((key) => [idOf(key), toKey(key)])).values()];
    const items = await pMap(batches(distinct, KEYS_PER_READ), (batch) => this.#read(batch), { concurrency: 16 });
    const rows = new Map(
      items
        .flat()
        .map(toRow)
        .map((row) => [idOf(row.key), row]),
    );
    return keys.map((key) => rows.get(idOf(key)));
  }

  async scan(pk: string, { prefix = '', after, reverse = false, limit }: Range): Promise<Row[]> {
    // DynamoDB refuses a starting key that is empty or outside the prefix. Such a key rules out all rows, or none.
    const startsInside = Boolean(after?.startsWith(prefix) && after !== '');
    if (after !== undefined && !startsInside && comparePaths(after, prefix) > 0 !== reverse) return [];
    // Nor does it take one at the very end of the range.
    if (reverse && after === prefix) return [];
    let start = startsInside ? toKey({ pk, sk: after as string }) : undefined;
    const rows: Row[] = [];
    // An answer stops at 1 MB, whatever its limit.
    while (rows.length < limit) {
      const query = new QueryCommand({
        TableName: this.table,
        ConsistentRead: true,
        KeyConditionExpression: prefix ? 'pk = :pk AND begins_with(sk, :prefix)' : 'pk = :pk',
        ExpressionAttributeValues: { ':pk': { S: pk }, ...(prefix && { ':prefix': { S: prefix } }) },
        ExclusiveStartKey: start,
        ScanIndexForward: !reverse,
        Limit: Math.min(limit - rows.length, 10_000),
      });
      const { Items = [], LastEvaluatedKey } = await whenNotBusy(() => this.client.send(query));
      rows.push(...Items.map(toRow));
      start = LastEvaluatedKey;
      if (!start) break;
    }
    return rows;
  }

  async commit(writes: readonly Write[]): Promise<Version | undefined> {
    const version = randomInt(2 ** 48 - 1);
    const actions = writes.map((write) => toAction(this.table, write, version));
    let token = randomUUID();
    let resent = false;
    try {
      await whenNotBusy(() =>
        this.#write(actions, token).catch((error: TransactionCanceledException) => {
          resent ||= (error.$metadata?.attempts ?? 1) > 1;
          if (error.CancellationReasons) token = randomUUID();
          throw error;
        }),
      );
      return version;
    } catch (error) {
      if (!isFailedCondition(error)) throw error;
      if (!resent) return undefined;
      // The SDK resends after a lost answer, so what broke the condition may be this very commit.
      throw new Error('DynamoDB did not confirm a write, which may or may not have been applied.', { cause: error });
    }
  }

  /** A transaction costs twice the units of a plain write, so one write goes without. */
  async #write(actions: TransactWriteItem[], token: string): Promise<void> {
    const [first] = actions;
    if (actions.length > 1) {
      await this.client.send(new TransactWriteItemsCommand({ TransactItems: actions, ClientRequestToken: token }));
    } else if (first?.Put) await this.client.send(new PutItemCommand(first.Put));
    else if (first?.Delete) await this.client.send(new DeleteItemCommand(first.Delete));
  }

  async #read(keys: Item[]): Promise<Item[]> {
    const { table, client } = this;
    if (keys.length === 1) {
      const get = new GetItemCommand({ TableName: table, Key: keys[0], ConsistentRead: true });
      const { Item: item } = await whenNotBusy(() => client.send(get));
      return item ? [item] : [];
    }
    const items: Item[] = [];
    // This ends: DynamoDB throws if it can read none of the keys.
    for (let left = keys, round = 0; left.length > 0; round++) {
      if (round > 0) await pause(round);
      const get = new BatchGetItemCommand({ RequestItems: { [table]: { Keys: left, ConsistentRead: true } } });
      const { Responses, UnprocessedKeys } = await whenNotBusy(() => client.send(get));
      items.push(...(Responses?.[table] ?? []));
      left = UnprocessedKeys?.[table]?.Keys ?? [];
    }
    return items;
  }
}

function toAction(table: string, write: Write, version: Version): TransactWriteItem {
  const condition = write.expect === 'any' ? {} : conditionOf(write.expect, version);
  return write.value === undefined
    ? { Delete: { TableName: table, Key: toKey(write.key), ...condition } }
    : { Put: { TableName: table, Item: toItem(write, version), ...condition } };
}

export function toItem({ key, value, expiresAt }: Write, version: Version): Item {
  const json = JSON.stringify(value);
  const d = json.length > LONGEST_PLAIN_JSON ? { B: deflateRawSync(json, DEFLATE) } : { S: json };
  const item: Item = { ...toKey(key), v: { N: String(version) }, d };
  if (expiresAt !== undefined) item.ttl = { N: String(Math.ceil(expiresAt / 1000)) };
  return item;
}

/** The row is as expected, or is what an earlier attempt at this same commit wrote before its answer was lost. */
function conditionOf(
  expect: Version | 'absent',
  version: Version,
): { ConditionExpression: string; ExpressionAttributeValues: Item } {
  const ours = { ':ours': { N: String(version) } };
  return expect === 'absent'
    ? { ConditionExpression: 'attribute_not_exists(v) OR v = :ours', ExpressionAttributeValues: ours }
    : {
        ConditionExpression: 'v = :expected OR v = :ours',
        ExpressionAttributeValues: { ...ours, ':expected': { N: String(expect) } },
      };
}

/** The SDK retries throttled calls only briefly, and conflicts with a transaction never. */
async function whenNotBusy<Result>(call: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (tries === MOST_TRIES || !causesOf(error).every((cause) => BUSY.test(cause))) throw error;
      await pause(tries);
    }
  }
}

const pause = (failures: number): Promise<void> => sleep(backoffMs(failures, Math.random(), 20, 1000));

const isFailedCondition = (error: unknown): boolean =>
  causesOf(error).some((cause) => cause.startsWith('ConditionalCheckFailed'));

function causesOf(error: unknown): string[] {
  const { name, CancellationReasons = [] } = error as TransactionCanceledException;
  const reasons = CancellationReasons.flatMap(({ Code }) => (Code && Code !== 'None' ? Code : []));
  return reasons.length > 0 ? reasons : [name];
}

const idOf = ({ pk, sk }: Key): string => `${pk.length}:${pk}${sk}`;

const toKey = ({ pk, sk }: Key): Item => ({ pk: { S: pk }, sk: { S: sk } });

function toRow({ pk, sk, v, d }: Item): Row {
  return {
    key: { pk: pk?.S as string, sk: sk?.S as string },
    version: Number(v?.N),
    value: JSON.parse(d?.S ?? inflateRawSync(d?.B as Uint8Array).toString()),
  };
}
