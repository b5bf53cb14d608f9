import { randomUUID } from 'node:crypto';
import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { awsClient } from '../../lib/aws/clients.js';
import { TABLE } from '../../lib/aws/environment.js';
import type { Write } from '../../lib/engine/store.js';
import { DynamoDbStore } from '../../lib/stores/dynamodb.js';
import { storeSuite } from '../stores/suite.js';
import { createTable } from '../support/dynamodb.js';
import { FaultProxy } from './fault-proxy.js';

const TableName = `store-${randomUUID()}`;
const client = awsClient(DynamoDBClient, { timeoutMs: 60_000 });
const direct = new DynamoDbStore(client, TableName);

beforeAll(() => createTable(client, TableName, [TABLE.partitionKey, TABLE.sortKey]));

storeSuite('DynamoDB', () => direct);

describe('DynamoDB in trouble', () => {
  let proxy: FaultProxy;
  let store: DynamoDbStore;
  let pk: string;
  beforeAll(async () => {
    proxy = await FaultProxy.start(process.env.AWS_ENDPOINT_URL!);
    store = new DynamoDbStore(awsClient(DynamoDBClient, { endpoint: proxy.endpoint, timeoutMs: 60_000 }), TableName);
  });
  afterAll(() => proxy.stop());
  beforeEach(() => {
    pk = randomUUID();
  });

  const put = (sk: string, value: unknown, expect: Write['expect'] = 'absent') => ({ key: { pk, sk }, expect, value });
  const failure = (type: string, more = {}) => ({ status: 400, body: { __type: `com.amazonaws#${type}`, ...more } });
  const cancelled = (...codes: string[]) =>
    failure('TransactionCanceledException', { CancellationReasons: codes.map((Code) => ({ Code })) });

  test.each([1, 2])('a commit of %i whose answer is lost reports its version', async (count) => {
    const writes = ['a', 'b'].slice(0, count).map((sk) => put(sk, 1));
    proxy.faults = [{ loseAnswer: async () => {} }];
    const version = await store.commit(writes);
    expect(await direct.get([writes[0].key])).toMatchObject([{ version, value: 1 }]);
  });

  test('an applied write is never reported as a failed expectation', async () => {
    proxy.faults = [{ loseAnswer: () => direct.commit([put('a', 'theirs', 'any')]) }];
    await expect(store.commit([put('a', 'ours')])).rejects.toThrow('may or may not');

    const version = (await direct.commit([put('b', 1)]))!;
    proxy.faults = [{ loseAnswer: async () => {} }];
    await expect(store.commit([put('b', undefined, version)])).rejects.toThrow('may or may not');
  });

  test('conflicts and throttling are sat out', async () => {
    proxy.faults = [cancelled('None', 'TransactionConflict'), cancelled('ThrottlingError', 'None')];
    expect(await store.commit([put('a', 1), put('b', 1)])).toBeDefined();
    proxy.faults = [failure('TransactionConflictException'), ...Array(4).fill(failure('ThrottlingException'))];
    expect(await store.commit([put('c', 1)])).toBeDefined();
    expect(await direct.scan(pk, { limit: 9 })).toHaveLength(3);
  });

  test('a failed expectation beside a conflict is final, and other errors are thrown', async () => {
    proxy.faults = [cancelled('ConditionalCheckFailed', 'TransactionConflict'), cancelled('ValidationError', 'None')];
    expect(await store.commit([put('a', 1), put('b', 1)])).toBeUndefined();
    await expect(store.commit([put('a', 1), put('b', 1)])).rejects.toThrow();
  });

  test('keys that were left unread are read again', async () => {
    const writes = [put('a', 1), put('b', 2)];
    await direct.commit(writes);
    const Keys = writes.map(({ key }) => ({ pk: { S: pk }, sk: { S: key.sk } }));
    proxy.faults = [{ status: 200, body: { Responses: {}, UnprocessedKeys: { [TableName]: { Keys } } } }];
    expect(await store.get(writes.map(({ key }) => key))).toMatchObject([{ value: 1 }, { value: 2 }]);
  });

  test('a long list of files is stored in a fraction of its bytes, and reads back the same', async () => {
    const files = Array.from({ length: 99 }, (_, n) => ({ path: `dt=2027-01-01/é-${n}.parquet`, etag: randomUUID() }));
    await direct.commit([{ ...put('a', 1), value: files }]);
    const { Item } = await client.send(new GetItemCommand({ TableName, Key: { pk: { S: pk }, sk: { S: 'a' } } }));
    expect(Item!.d!.B!.length).toBeLessThan(JSON.stringify(files).length / 2);
    expect((await direct.get([{ pk, sk: 'a' }]))[0]!.value).toEqual(files);
  });

  test('expiry is stored in seconds, never early', async () => {
    await direct.commit([{ ...put('a', 1), expiresAt: 4_000_000_000_001 }]);
    const { Item } = await client.send(new GetItemCommand({ TableName, Key: { pk: { S: pk }, sk: { S: 'a' } } }));
    expect(Item![TABLE.timeToLive]).toEqual({ N: '4000000001' });
  });
});
