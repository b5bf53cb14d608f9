// Every service that a target calls, as one server that only says yes and keeps the requests.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** Each client finds its own fields in it, and ignores the others'. */
const ANSWER = {
  executionArn: 'arn:aws:states:us-east-1:000000000000:execution:job:1',
  type: 'STANDARD',
  MessageId: '1',
  Entries: [{ EventId: '1' }],
  JobRunId: '1',
  tasks: [{ taskArn: '1' }],
  jobId: '1',
  RestApiStatusCode: 200,
  RestApiResponse: { version: '3.1.0' },
  version: '3.1.0',
  assets: [{ id: 1, uri: 'orders', scheduled_dags: [{ dag_id: 'orders' }] }],
  total_entries: 1,
  id: 1,
  run_id: 1,
};

function answerTo(operation: string, body: string) {
  if (body.includes('Action=Publish')) {
    return '<PublishResponse><PublishResult><MessageId>1</MessageId></PublishResult></PublishResponse>';
  }
  if (operation !== 'AmazonSQS.SendMessage') return JSON.stringify(ANSWER);
  return JSON.stringify({ MD5OfMessageBody: createHash('md5').update(JSON.parse(body).MessageBody).digest('hex') });
}

export async function standIn() {
  const bodies: string[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    bodies.push(body);
    response.end(answerTo(String(request.headers['x-amz-target']), body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, bodies, close: () => server.close().closeAllConnections() };
}
