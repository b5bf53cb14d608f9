// The usual recipe: Powertools' batch processor, with each record's handler made idempotent on DynamoDB.
import assert from 'node:assert';
import { BatchProcessor, EventType, processPartialResponse } from '@aws-lambda-powertools/batch';
import { IdempotencyConfig, makeIdempotent } from '@aws-lambda-powertools/idempotency';
import { DynamoDBPersistenceLayer } from '@aws-lambda-powertools/idempotency/dynamodb';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { Context, SQSRecord } from 'aws-lambda';
import { createTable } from '../../test/support/dynamodb.js';
import { measureIngest } from './ingest-batches.js';
import { given } from './measure.js';

const { files } = given<{ files: number }>();
const client = new DynamoDBClient();
await createTable(client, 'powertools', ['id']);

const context = { getRemainingTimeInMillis: () => 300_000 } as Context;
const config = new IdempotencyConfig({ lambdaContext: context });
const persistenceStore = new DynamoDBPersistenceLayer({ tableName: 'powertools', awsSdkV3Client: client });
const delivered: string[] = [];
const deliver = makeIdempotent(async (key: string) => void delivered.push(key), { persistenceStore, config });
const onRecord = async ({ body }: SQSRecord) => {
  for (const { s3 } of JSON.parse(JSON.parse(body).Message).Records) {
    await deliver(decodeURIComponent(s3.object.key.replaceAll('+', ' ')));
  }
};

await measureIngest(
  client,
  files,
  (Records) => processPartialResponse({ Records }, onRecord, new BatchProcessor(EventType.SQS), { context }),
  () => assert.deepEqual([delivered.length, new Set(delivered).size], [files, files]),
);
