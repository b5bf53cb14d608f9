// Events as Microsoft's and Google's published schemas give them. No emulator sends these.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { onTestFinished } from 'vitest';

let sequence = 0;

export function gridEvent(type: string, container: string, key: string, data: object = {}) {
  return {
    topic: '/subscriptions/0/resourceGroups/storage/providers/Microsoft.Storage/storageAccounts/landing',
    subject: `/blobServices/default/containers/${container}/blobs/${key}`,
    eventType: `Microsoft.Storage.${type}`,
    eventTime: new Date().toISOString().replace('Z', '0000Z'),
    id: String(++sequence),
    data: { sequencer: sequence.toString(16).padStart(32, '0'), ...data },
  };
}

export function asCloudEvent({ topic, eventType, eventTime, ...rest }: ReturnType<typeof gridEvent>) {
  return { specversion: '1.0', source: topic, type: eventType, time: eventTime, ...rest };
}

export function pubSubPush(eventType: string, object: Record<string, any>, attributes: object = {}) {
  const eventTime = new Date().toISOString();
  const about = { bucketId: object.bucket, objectId: object.name, objectGeneration: String(object.generation) };
  return {
    subscription: 'projects/p/subscriptions/landfall',
    message: {
      attributes: { eventType, eventTime, payloadFormat: 'JSON_API_V1', ...about, ...attributes },
      data: Buffer.from(JSON.stringify(object)).toString('base64'),
      messageId: String(++sequence),
      publishTime: eventTime,
    },
  };
}

/** Serves on loopback until the test ends, and answers with the origin. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Stands in for Google as the issuer of push tokens. */
export async function tokenIssuer(publish = serve) {
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const keys = JSON.stringify({ keys: [{ ...(await exportJWK(publicKey)), kid: 'k' }] });
  const keysUrl = await publish((_, response) => response.end(keys));
  const webhook = { serviceAccount: 'push@p.iam.gserviceaccount.com', audience: 'landfall', keysUrl };
  const valid = {
    iss: 'https://accounts.google.com',
    aud: 'landfall',
    email: webhook.serviceAccount,
    email_verified: true,
  };
  const sign = (claims: object = {}, key = privateKey) =>
    new SignJWT({ ...valid, exp: Date.now() / 1000 + 3600, ...claims })
      .setProtectedHeader({ alg: 'RS256', kid: 'k' })
      .sign(key);
  return { webhook, sign };
}

export function post(url: string, body: unknown, token?: string) {
  const headers = token === undefined ? undefined : { authorization: `Bearer ${token}` };
  return fetch(url, { method: 'POST', headers, body: typeof body === 'string' ? body : JSON.stringify(body) });
}
