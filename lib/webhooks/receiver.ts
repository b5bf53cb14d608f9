import { messageOf } from '../core/errors.js';
import { MINUTE } from '../core/time.js';
import { type AdapterContext, type Ports, raise, resolve } from '../engine/index.js';
import { isAuthentic } from './authenticate.js';
import { pushSettingsOf } from './push.js';
import { pathOf, type Subscriber, Subscriptions } from './subscriptions.js';

export interface WebhookRequest {
  method: string;
  /** The path and the query, as sent. */
  url: string;
  /** By their names in lower case. */
  headers: Record<string, string | string[] | undefined>;
  /** It is read only once the sender is known, and no further than the limit. */
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export interface WebhookResponse {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/** Event Grid's batches, the largest that any sender makes, are of about 1 MB. */
export const MAX_BODY_BYTES = 1.25 * 2 ** 20;

/** Answers the stores that post their events, on any host. Success is answered only once the events are recorded. */
export class WebhookReceiver {
  private readonly subscriptions: Subscriptions;
  /** When each path's trouble was last raised, or `'well'`. Anyone can call, so not every call may cost a write. */
  private readonly health = new Map<string, number | 'well'>();

  constructor(
    private readonly ports: Ports,
    private readonly context: AdapterContext,
  ) {
    this.subscriptions = new Subscriptions(ports);
  }

  /** Never throws. */
  async receive(request: WebhookRequest): Promise<WebhookResponse> {
    // RustFS sends events only to a server that answers this.
    if (request.method === 'HEAD') return { status: 200, headers: {}, body: '' };
    const [, path = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(request.url) ?? [];
    let addressee: Subscriber | undefined;
    try {
      addressee = await this.subscriptions.at(path.replace(/\/$/, ''));
      const auth = addressee && pushSettingsOf(addressee.input.source).webhook;
      if (!addressee || !auth) return refusal(404, 'No trigger takes a webhook at this path.');
      // Tokens are often base64, whose + a form would take for a space.
      const queryToken = new URLSearchParams(query.replaceAll('+', '%2B')).get('token') ?? undefined;
      const proof = { authorization: request.headers.authorization?.toString(), queryToken };
      if (!(await isAuthentic(auth, proof, this.context))) {
        return refusal(401, 'The token is missing or wrong.', { 'www-authenticate': 'Bearer' });
      }
      return await this.accept(addressee, request);
    } catch (error) {
      if (addressee) await this.noteFailure(addressee, error);
      return refusal(503, 'The events could not be recorded. Send them again.');
    }
  }

  private async accept(addressee: Subscriber, { method, headers, body }: WebhookRequest): Promise<WebhookResponse> {
    const origin = headers['webhook-request-origin']?.toString();
    if (method === 'OPTIONS' && origin) {
      const allowed = { allow: 'POST', 'webhook-allowed-origin': origin, 'webhook-allowed-rate': '*' };
      return { status: 200, headers: allowed, body: '' };
    }
    if (method !== 'POST') return refusal(405, 'Events are sent with POST.', { allow: 'POST, OPTIONS' });
    const text = Number(headers['content-length']) > MAX_BODY_BYTES ? undefined : await readUpToLimit(body);
    if (text === undefined) return refusal(413, `The body is larger than ${MAX_BODY_BYTES} bytes.`);

    const { unreadable, answer = {} } = await this.subscriptions.deliver(addressee, text);
    if (unreadable) {
      // Pub/Sub would send it again for a week, and hold back the subscription's other messages each time.
      return refusal(addressee.input.source.kind === 'gcs' ? 202 : 400, `The body can't be read. ${unreadable}`);
    }
    if (this.health.get(pathOf(addressee)) !== 'well') await resolve(this.ports, troubleOf(addressee));
    this.health.set(pathOf(addressee), 'well');
    return { status: 200, headers: { 'content-type': 'application/json' }, body: JSON.stringify(answer) };
  }

  private async noteFailure(addressee: Subscriber, error: unknown): Promise<void> {
    const now = this.ports.clock.now();
    const last = this.health.get(pathOf(addressee));
    if (typeof last === 'number' && now - last < MINUTE) return;
    this.health.set(pathOf(addressee), now);
    const message = `The webhook ${pathOf(addressee)} can't take events: ${messageOf(error)}`;
    // If the store is what failed, the sender's retry is all that is left.
    await raise(this.ports, { ...troubleOf(addressee), message }).catch(() => undefined);
  }
}

function troubleOf(subscriber: Subscriber): { trigger: string; kind: 'sourceFailing'; subject: string } {
  return { trigger: subscriber.trigger.name, kind: 'sourceFailing', subject: `webhook ${pathOf(subscriber)}` };
}

async function readUpToLimit(body: WebhookRequest['body']): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) return undefined;
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** The body may be unread, so the connection can't serve another request. */
function refusal(status: number, reason: string, headers: Record<string, string> = {}): WebhookResponse {
  return { status, headers: { 'content-type': 'text/plain', connection: 'close', ...headers }, body: `${reason}\n` };
}
