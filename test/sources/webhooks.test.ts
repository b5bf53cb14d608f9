// The receiver on a real local host. Its sources' servers are stubs that list nothing, so only events can cause a run.
import { generateKeyPair } from 'jose';
import { describe, expect, test, vi } from 'vitest';
import { readSecret } from '../../lib/aws/secrets.js';
import { deploy } from '../../lib/engine/index.js';
import { decodeEventGrid } from '../../lib/webhooks/event-grid.js';
import { decodePubSub } from '../../lib/webhooks/pub-sub.js';
import { MAX_BODY_BYTES, WebhookReceiver } from '../../lib/webhooks/receiver.js';
import { listed, opened, watching } from './harness.js';
import { secret } from './places.js';
import { asCloudEvent, gridEvent, post, pubSubPush, serve, tokenIssuer } from './pushed.js';

const TOKEN = 'a+long/token=';

/** It lists nothing, and says of any blob that it was last written in 2020. */
async function azureSource(url = 'https://landing.blob.core.windows.net/box/in/') {
  const origin = await serve((_, response) => {
    response.setHeader('last-modified', new Date('2020-01-01').toUTCString());
    response.setHeader('content-type', 'application/xml').end('<EnumerationResults><Blobs/></EnumerationResults>');
  });
  const connectionString = secret(`BlobEndpoint=${origin}/landing;SharedAccessSignature=sv=1&sig=dummy`);
  return { url, connectionString, webhook: { secret: secret(TOKEN) } };
}

const blobPut = (key: string) =>
  gridEvent('BlobCreated', 'box', key, { api: 'PutBlob', eTag: '"0x1"', contentLength: 5 });

describe('the receiver', () => {
  test('takes events only with the token, at a known path and within the limit', async () => {
    const landfall = await watching({ t: { source: await azureSource() } });
    const url = landfall.webhookUrl();
    const refused = [blobPut('in/refused')];
    const answers = await Promise.all([
      post(url, refused),
      post(url, refused, 'wrong'),
      post(`${url}?token=`, refused),
      post(`${url}x`, refused, TOKEN),
      fetch(`${url}?token=${TOKEN}`),
      post(url, [blobPut('in/a')], TOKEN),
      post(`${url}/?token=${TOKEN}`, [blobPut('in/b')]),
      post(`${url}?token=${encodeURIComponent(TOKEN)}`, asCloudEvent(blobPut('in/c d%20')), undefined),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 404, 405, 200, 200, 200]);
    await landfall.delivers(['a', 'b', 'c d%20']);
  });

  test('reads nothing from a stranger, and stops reading a body that has no end', async () => {
    const { host } = await watching({ t: { source: await azureSource() } });
    const receiver = new WebhookReceiver(host.ports, { secret: readSecret });
    let read = 0;
    const send = (headers: Record<string, string>) => {
      const body = (function* () {
        for (;;) yield Buffer.alloc(1024, ++read && ' ');
      })();
      return receiver.receive({ method: 'POST', url: '/t', headers, body });
    };
    expect((await send({})).status).toBe(401);
    expect((await send({ authorization: TOKEN, 'content-length': '99999999' })).status).toBe(413);
    expect(read).toBe(0);
    expect((await send({ authorization: TOKEN })).status).toBe(413);
    expect(read).toBe(MAX_BODY_BYTES / 1024 + 1);
  });

  test("answers both of Event Grid's handshakes", async () => {
    const url = `${(await watching({ t: { source: await azureSource() } })).webhookUrl()}?token=${TOKEN}`;
    const validation = {
      eventType: 'Microsoft.EventGrid.SubscriptionValidationEvent',
      data: { validationCode: 'c0de' },
    };
    const answer = await post(url, [validation]);
    expect([answer.status, await answer.json()]).toEqual([200, { validationResponse: 'c0de' }]);
    const options = await fetch(url, {
      method: 'OPTIONS',
      headers: { 'webhook-request-origin': 'eventgrid.azure.net' },
    });
    expect(options.headers.get('webhook-allowed-origin')).toBe('eventgrid.azure.net');
  });

  test('reports what it cannot read, and keeps the rest of the batch', async () => {
    const landfall = await watching({ t: { source: await azureSource() } });
    expect((await post(landfall.webhookUrl(), 'not JSON', TOKEN)).status).toBe(400);
    expect((await post(landfall.webhookUrl(), [{ eventType: 5 }, blobPut('in/a')], TOKEN)).status).toBe(400);
    await landfall.delivers(['a']);
    expect(await landfall.trouble()).toEqual([expect.stringContaining("can't be read")]);
  });

  test('serves every trigger with the same secret, and none with another', async () => {
    const source = await azureSource();
    const landfall = await watching({
      t: { source },
      lake: { source: { ...source, url: 'abfss://box@landing.dfs.core.windows.net/' } },
      other: { source: { ...source, webhook: { secret: secret('another') } } },
    });
    await post(landfall.webhookUrl(), [blobPut('in/a')], TOKEN);
    await post(landfall.webhookUrl('other'), [blobPut('in/z')], 'another');
    await landfall.delivers(['a', 'in/a', 'z']);
    expect(landfall.delivered('other')).toEqual(['z']);
  });

  test('asks again only for the events that it could not record, of those that came together', async () => {
    const source = await azureSource();
    const url = 'https://landing.blob.core.windows.net/box/out/';
    const landfall = await watching({ t: { source }, broken: { source: { ...source, url } } });
    const { store } = landfall.host.ports;
    const commit = store.commit.bind(store);
    vi.spyOn(store, 'commit').mockImplementation((writes) =>
      writes.some(({ key }) => key.sk === 'lost') ? Promise.reject(new Error('No room')) : commit(writes),
    );
    const receiver = new WebhookReceiver(landfall.host.ports, { secret: readSecret });
    const send = (key: string) => {
      const body = [Buffer.from(JSON.stringify(blobPut(key)))];
      return receiver.receive({ method: 'POST', url: '/t', headers: { authorization: TOKEN }, body });
    };
    const answers = await Promise.all(['in/a', 'out/lost', 'in/b', 'in/a'].map(send));
    expect(answers.map(({ status }) => status)).toEqual([200, 503, 200, 200]);
    await landfall.delivers(['a', 'b']);
  });

  test('follows a change of the triggers', async () => {
    const landfall = await watching({ t: { source: await azureSource() } });
    expect((await post(landfall.webhookUrl(), [], TOKEN)).status).toBe(200);
    await deploy(landfall.host.ports, []);
    expect((await post(landfall.webhookUrl(), [], TOKEN)).status).toBe(404);
  });

  test('asks for the events again when its secret is missing, and says why', async () => {
    const landfall = await watching({
      t: { source: { ...(await azureSource()), webhook: { secret: { env: 'UNSET' } } } },
    });
    expect((await post(landfall.webhookUrl(), [blobPut('in/a')], TOKEN)).status).toBe(503);
    expect(await landfall.trouble()).toEqual([expect.stringContaining('UNSET')]);
  });
});

describe('Event Grid', () => {
  const decode = (event: object) => decodeEventGrid(JSON.stringify([event]));

  test.for([
    ['BlobCreated', 'CreateFile', [{ change: 'ask', closed: false }]],
    ['BlobCreated', 'SftpCreate', [{ change: 'ask', closed: false }]],
    ['BlobCreated', 'FlushWithClose', [{ change: 'ask', closed: true }]],
    ['BlobCreated', 'CopyBlob', [{ change: 'ask' }]],
    ['BlobDeleted', 'DeleteFile', [{ change: 'deleted' }]],
    ['BlobTierChanged', 'SetBlobTier', []],
  ] as const)('%s by %s', ([type, api, changes]) => {
    const { events } = decode(gridEvent(type, 'box', 'a', { api, contentLength: 0, eTag: '0x1' }));
    expect(events).toMatchObject(changes);
  });

  test('a file that was written before the trigger arrives when it is renamed into the source', async () => {
    const landfall = await watching({
      t: { source: await azureSource('abfss://box@landing.dfs.core.windows.net/in/') },
    });
    const sourceUrl = 'https://landing.dfs.core.windows.net/box/staging/a';
    await post(
      landfall.webhookUrl(),
      [gridEvent('BlobRenamed', 'box', 'in/a', { api: 'RenameFile', sourceUrl })],
      TOKEN,
    );
    await landfall.delivers(['a']);
  });
});

describe('Cloud Storage', () => {
  const object = (generation: number, md5Hash = 'AAAA') => ({
    bucket: 'box',
    name: 'in/a',
    size: '3',
    generation: String(generation),
    md5Hash,
    timeCreated: new Date().toISOString(),
  });

  async function pushedBucket() {
    const { webhook, sign } = await tokenIssuer();
    const endpoint = await serve((_, response) => response.end('{}'));
    return { sign, landfall: await watching({ t: { source: { url: 'gs://box/in/', endpoint, webhook } } }) };
  }

  test("takes only a token that Google signed for the subscription's account and audience", async () => {
    const { sign, landfall } = await pushedBucket();
    const tokens = await Promise.all([
      undefined,
      'not.a.token',
      sign({}, (await generateKeyPair('RS256')).privateKey),
      ...[{ aud: 'x' }, { iss: 'x' }, { email: 'x@y' }, { email_verified: false }, { exp: 1 }, {}].map((claims) =>
        sign(claims),
      ),
    ]);
    const push = pubSubPush('OBJECT_FINALIZE', object(1));
    const answers = await Promise.all(tokens.map((token) => post(landfall.webhookUrl(), push, token)));
    expect(answers.map(({ status }) => status)).toEqual([...Array(8).fill(401), 200]);
    await landfall.delivers(['a']);
  });

  test("an overwrite's two events are no arrival, but a deletion and an upload are", async () => {
    const { sign, landfall } = await pushedBucket();
    const push = async (...event: Parameters<typeof pubSubPush>) =>
      expect((await post(landfall.webhookUrl(), pubSubPush(...event), await sign())).status).toBe(200);
    await push('OBJECT_FINALIZE', object(9));
    await landfall.delivers(['a']);
    await push('OBJECT_DELETE', object(9), { overwrittenByGeneration: '10' });
    await push('OBJECT_FINALIZE', object(10, 'BBBB'), { overwroteGeneration: '9' });
    await push('OBJECT_FINALIZE', { ...object(11), name: 'in/z' });
    await landfall.delivers(['a', 'z']);
    await push('OBJECT_DELETE', object(10));
    await push('OBJECT_FINALIZE', object(12));
    await landfall.delivers(['a', 'z', 'a']);
  });

  test('a message that is no notification is reported, and acknowledged so that it holds up no other', async () => {
    const { sign, landfall } = await pushedBucket();
    const answer = await post(landfall.webhookUrl(), { message: { data: btoa('hello') } }, await sign());
    expect([answer.status, await landfall.trouble()]).toEqual([202, [expect.stringContaining("can't be read")]]);
  });

  test('clearing away an old version is not taken for a deletion', () => {
    const push = pubSubPush('OBJECT_DELETE', { ...object(1), timeDeleted: '2020-01-01T00:00:00Z' });
    expect(decodePubSub(JSON.stringify(push)).events).toMatchObject([{ change: 'ask' }]);
  });

  // The emulator has neither pages nor preconditions.
  test('follows pages, and leaves an object that is replaced just before its deletion', async () => {
    let live = '2';
    const endpoint = await serve((request, response) => {
      const query = new URL(request.url!, 'http://host').searchParams;
      const second = { items: [{ ...object(1), name: 'in/b' }] };
      const page = query.get('pageToken') === 'next' ? second : { items: [object(1)], nextPageToken: 'next' };
      if (request.method === 'GET') return response.end(JSON.stringify(query.has('prefix') ? page : object(1)));
      if ((query.get('ifGenerationMatch') ?? live) === live) live = 'deleted';
      return response.writeHead(live === 'deleted' ? 204 : 412).end();
    });
    const source = await opened({ url: 'gs://box/in/', endpoint });
    const files = await listed(source);
    await source.remove!(files[0]);
    expect([files.map(({ path }) => path), live]).toEqual([['a', 'b'], '2']);
  });
});

test('a cloud that never answers times out', async () => {
  const origin = await serve(() => {});
  const connectionString = secret(`BlobEndpoint=${origin}/landing;SharedAccessSignature=sv=1&sig=dummy`);
  const azure = await opened({ url: 'https://landing.blob.core.windows.net/box/', connectionString, timeout: '100ms' });
  const google = await opened({ url: 'gs://box/', endpoint: origin, timeout: '100ms' });
  await Promise.all([azure, google].map((source) => expect(listed(source)).rejects.toThrow(/time(d )?out/)));
});
