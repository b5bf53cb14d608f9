// Azure and Google: listings from stand-ins that are never the limit, and events pushed to a running `watch`.
import assert from 'node:assert';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import pMap from 'p-map';
import { gridEvent, pubSubPush, tokenIssuer } from '../../test/sources/pushed.js';
import { S3Server } from '../../test/support/s3-server.js';
import { Cli } from '../commands/cli.js';
import { writeConfig } from '../commands/configs.js';
import { awaitDelivery, awaitWatching } from '../commands/servers.js';
import { pathOf, range } from '../contenders/engine.js';
import { contend, count, inTempDir, type Result, type SuiteOptions, withServer } from '../harness.js';

const TOKEN = 'a-token-for-the-benchmark';
const IN_FLIGHT = 16;
const secret = { env: 'TOKEN' };

const envFor = (endpoint: string) => ({
  TOKEN,
  CONNECTION: `BlobEndpoint=${endpoint}/landing;SharedAccessSignature=sv=1&sig=dummy`,
});

const sourceIn = {
  azure: (_endpoint: string, folder: string) => ({
    url: `https://landing.blob.core.windows.net/box/${folder}/`,
    connectionString: { env: 'CONNECTION' },
  }),
  gcs: (endpoint: string, folder: string) => ({ url: `gs://landing/${folder}/`, endpoint }),
  s3: (endpoint: string, folder: string) => ({ url: `s3://landing/${folder}/`, endpoint }),
};

function timePass(cloud: 'azure' | 'gcs', name: string, files: number): Promise<Result> {
  return withServer('cloud-server', { cloud, objects: files }, async (endpoint) => {
    const [source, env] = [sourceIn[cloud](endpoint, 'in'), envFor(endpoint)];
    const again = await inTempDir(async (stateDir) => {
      await contend('watch', { source, stateDir, files }, env);
      return contend('watch', { source, stateDir, files }, env);
    });
    const bare = await contend('list-cloud', { cloud, endpoint, files }, env);
    return {
      work: `A pass over ${count(files)} unchanged objects on ${name}`,
      unit: 's',
      landfall: again.ms / 1000,
      peers: [{ name: 'A bare SDK listing', value: bare.ms / 1000, goal: 1 / 1.25 }],
    };
  });
}

interface Sender {
  cloud: keyof typeof sourceIn;
  webhook: object;
  token: string;
  bodyOf(keys: string[]): object;
}

interface Load {
  events: number;
  batch: number;
  triggers: number;
}

async function secondsToPost(url: string, token: string, bodies: string[]) {
  const options = { method: 'POST', agent: new Agent({ keepAlive: true }), headers: { authorization: token } };
  const post = async (body: string) => {
    const [response] = await once(request(url, options).end(body), 'response');
    await once(response.resume(), 'end');
    assert.equal(response.statusCode, 200);
  };
  const began = performance.now();
  await pMap(bodies, post, { concurrency: IN_FLIGHT });
  options.agent.destroy();
  return (performance.now() - began) / 1000;
}

async function timePushes(work: string, sender: Sender, { events, batch, triggers }: Load, s3: S3Server) {
  const { cloud, webhook, token, bodyOf } = sender;
  const bodies = () =>
    range(0, events / batch).map((n) => JSON.stringify(bodyOf(range(n * batch, batch).map((i) => `t0/${pathOf(i)}`))));
  const seconds = await withServer(
    'cloud-server',
    { cloud: cloud === 'gcs' ? cloud : 'azure', objects: 0 },
    (endpoint) =>
      inTempDir((dir) => {
        const cli = new Cli(dir, { ...s3.env, ...envFor(endpoint) });
        const options = { target: { type: 'print' }, waitAfterLastChange: '500ms', reconcileInterval: 'never' };
        writeConfig(cli, triggers, (n) => ({
          source: { ...sourceIn[cloud](cloud === 's3' ? s3.endpoint : endpoint, `t${n}`), webhook },
          ...options,
        }));
        return cli.during(['watch', '--listen', '127.0.0.1:0'], async ({ stdout, stderr }) => {
          const url = (await stderr.next(/taking webhooks/)).split(' ').at(-1)!;
          await awaitWatching(stderr, triggers);
          const taken = await secondsToPost(url, token, bodies());
          await awaitDelivery(stdout, events);
          return taken;
        });
      }),
  );
  const bare = await withServer('bare-webhook', {}, (url) => secondsToPost(url, token, bodies()));
  const peers = [{ name: 'A bare HTTP server', value: events / bare }];
  return { work, unit: 'events/s', higherIsBetter: true, landfall: events / seconds, peers };
}

const eventGrid: Sender = {
  cloud: 'azure',
  webhook: { secret },
  token: TOKEN,
  bodyOf: (keys) =>
    keys.map((key) => gridEvent('BlobCreated', 'box', key, { api: 'PutBlob', eTag: '0x1', contentLength: 5 })),
};

const minio: Sender = {
  cloud: 's3',
  webhook: { secret },
  token: TOKEN,
  bodyOf: (keys) => ({
    Records: keys.map((key) => ({
      eventVersion: '2.0',
      eventName: 's3:ObjectCreated:Put',
      eventTime: new Date(),
      s3: { bucket: { name: 'landing' }, object: { key: encodeURIComponent(key), size: 5, eTag: '1' } },
    })),
  }),
};

const pubSubBody = ([name]: string[]) =>
  pubSubPush('OBJECT_FINALIZE', { bucket: 'landing', name, generation: 1, size: 5, timeCreated: new Date() });

export default async function ({ scale }: SuiteOptions): Promise<Result[]> {
  const files = 100_000 * scale;
  const passes = [await timePass('azure', 'Azure Blob', files), await timePass('gcs', 'Cloud Storage', files)];

  const s3 = await S3Server.start();
  s3.bucket('landing');
  const keyServer = createServer();
  await once(keyServer.listen(0, '127.0.0.1'), 'listening');
  try {
    const google = await tokenIssuer(async (listener) => {
      keyServer.on('request', listener);
      return `http://127.0.0.1:${(keyServer.address() as AddressInfo).port}`;
    });
    const pubSub: Sender = { cloud: 'gcs', webhook: google.webhook, token: await google.sign(), bodyOf: pubSubBody };
    const single: Load = { events: 5000 * scale, batch: 1, triggers: 1 };
    const triggers = 1000 * scale;
    return [
      ...passes,
      await timePushes('Event Grid, one event a request', eventGrid, single, s3),
      await timePushes(`The same among ${count(triggers)} triggers`, eventGrid, { ...single, triggers }, s3),
      await timePushes('Event Grid, 1,000 a request', eventGrid, { events: files, batch: 1000, triggers: 1 }, s3),
      await timePushes('Pub/Sub, one signed request an event', pubSub, single, s3),
      await timePushes('An S3-compatible server, one event a request', minio, single, s3),
    ];
  } finally {
    keyServer.close().closeAllConnections();
    await s3.stop();
  }
}
