// The work that both ingest contenders are given: S3's messages by way of SNS, ten to a batch.
import type { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { SQSRecord } from 'aws-lambda';
import pMap from 'p-map';
import { s3Body, snsEnvelope } from '../../test/support/s3-events.js';
import { pathOf, range } from './engine.js';
import { measure } from './measure.js';

/** As several function instances would take them. */
const BATCHES_AT_ONCE = 4;

export async function measureIngest(
  client: DynamoDBClient,
  files: number,
  handle: (records: SQSRecord[]) => Promise<{ batchItemFailures: unknown[] }>,
  check: () => unknown,
) {
  let requests = 0;
  client.middlewareStack.add(
    (next) => (args) => {
      requests++;
      return next(args);
    },
    { step: 'deserialize' },
  );
  const record = (n: number) => ({
    messageId: `message-${n}`,
    messageAttributes: {},
    body: snsEnvelope(s3Body({ bucket: 'landing', key: `in/${pathOf(n)}`, etag: n.toString(16).padStart(32, '0') })),
  });
  const batches = range(0, files / 10).map((batch) => range(batch * 10, 10).map(record) as SQSRecord[]);
  const handleAll = async (records: SQSRecord[]) => {
    if ((await handle(records)).batchItemFailures.length > 0) throw new Error('A message failed');
  };
  await measure(async () => {
    await pMap(batches, handleAll, { concurrency: BATCHES_AT_ONCE });
    return { requests };
  }, check);
}
