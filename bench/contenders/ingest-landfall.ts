import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { awsClient } from '../../lib/aws/clients.js';
import { LIMITS } from '../../lib/aws/environment.js';
import { EventQueue } from '../../lib/aws/event-queue.js';
import type { Runtime } from '../../lib/aws/sqs-batch.js';
import { resendTimers } from '../../lib/engine/index.js';
import { DynamoDbStore } from '../../lib/stores/dynamodb.js';
import { createTable } from '../../test/support/dynamodb.js';
import { Rig } from './engine.js';
import { measureIngest } from './ingest-batches.js';
import { given } from './measure.js';

const { files } = given<{ files: number }>();
const client = awsClient(DynamoDBClient, { timeoutMs: 120_000 });
await createTable(client, 'landfall', ['pk', 'sk']);
const rig = new Rig(new DynamoDbStore(client, 'landfall'));
await rig.deploy({ bench: {} });

// The wake-ups are held back until the timing is over, as the peer starts no job either.
const ports = { ...rig.ports, limits: LIMITS, timers: { send: async () => {} } };
const queue = new EventQueue({ ports, resources: {}, logger: console } as unknown as Runtime);
await measureIngest(
  client,
  files,
  (records) => queue.handle(records),
  async () => {
    await resendTimers(rig.ports);
    await rig.checkEachOnce(files);
  },
);
