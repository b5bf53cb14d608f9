import { CreateTableCommand, type DynamoDBClient, waitUntilTableExists } from '@aws-sdk/client-dynamodb';

/** `keys` names the partition key, and then the sort key if there is one. */
export async function createTable(client: DynamoDBClient, TableName: string, keys: string[]) {
  await client.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: keys.map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: keys.map((AttributeName, index) => ({ AttributeName, KeyType: index ? 'RANGE' : 'HASH' })),
    }),
  );
  await waitUntilTableExists({ client, minDelay: 1, maxWaitTime: 120 }, { TableName });
}
