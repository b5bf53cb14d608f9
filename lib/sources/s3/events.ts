import type { SourceEvent } from '../../engine/source.js';
import { type Fields, fields, optionalText, parseObject, text, timeIn, UnreadableMessage } from '../message-fields.js';

/**
 * The changes that a queue message or a webhook's body tells of: from S3 directly, through SNS or EventBridge, or from
 * MinIO or RustFS. Test events, and events that change no file such as tagging, give none.
 */
export function decodeS3Message(body: string): SourceEvent[] {
  return s3EventsOf(unwrapMessage(body).message);
}

/** Parses a body, and takes it out of the envelope that SNS adds unless delivery is raw. */
export function unwrapMessage(body: string): { message: Fields; snsId?: string } {
  const outer = parseObject(body);
  if (outer.Type !== 'Notification') return { message: outer };
  return { message: parseObject(text(outer.Message, 'Message')), snsId: optionalText(outer.MessageId) };
}

export function s3EventsOf(message: Fields): SourceEvent[] {
  if (message.Event === 's3:TestEvent') return [];
  if (Array.isArray(message.Records)) return message.Records.flatMap((record) => fromRecord(fields(record, 'record')));
  if (message.source === 'aws.s3') return fromEventBridge(message);
  throw new UnreadableMessage('It is not an S3 event.');
}

/** Undoes the form encoding that S3 gives keys in records and listings. */
export function decodeKey(key: string): string {
  return /[%+]/.test(key) ? decodeURIComponent(key.replaceAll('+', ' ')) : key;
}

function fromRecord(record: Fields): SourceEvent[] {
  const version = text(record.eventVersion, 'eventVersion');
  if (!/^2(\.|$)/.test(version))
    throw new UnreadableMessage(`Its eventVersion is ${JSON.stringify(version)}; only 2.x is known.`);
  const action = actionOf(text(record.eventName, 'eventName').replace(/^s3:/, ''));
  if (!action) return [];
  const { bucket, object } = fields(record.s3, 's3');
  const { key, size, eTag, versionId, sequencer } = fields(object, 's3.object');
  const encoded = text(key, 'key');
  let decoded: string;
  try {
    decoded = decodeKey(encoded);
  } catch {
    throw new UnreadableMessage(`Its key ${JSON.stringify(encoded)} is not URL-encoded.`);
  }
  return toEvents(action, { bucket, key: decoded, time: record.eventTime, size, etag: eTag, versionId, sequencer });
}

/** `hidden`: a delete marker now covers the key. */
type Action = 'created' | 'deleted' | 'hidden';

function actionOf(name: string): Action | undefined {
  // MinIO also files changes of tags, retention and legal holds under ObjectCreated.
  if (/^ObjectCreated:(?!.*(Tagging|Retention|LegalHold))/.test(name)) return 'created';
  const removal = /^(?:ObjectRemoved|LifecycleExpiration):(Delete.*)/.exec(name)?.[1];
  if (!removal) return undefined;
  return removal === 'DeleteMarkerCreated' ? 'hidden' : 'deleted';
}

/** Here the key is not encoded. */
function fromEventBridge(message: Fields): SourceEvent[] {
  const type = message['detail-type'];
  if (type !== 'Object Created' && type !== 'Object Deleted') return [];
  const detail = fields(message.detail, 'detail');
  const { key, size, etag, sequencer, 'version-id': versionId } = fields(detail.object, 'detail.object');
  const removal = detail['deletion-type'] === 'Delete Marker Created' ? 'hidden' : 'deleted';
  const facts = { bucket: detail.bucket, key: text(key, 'key'), time: message.time, size, etag, versionId, sequencer };
  return toEvents(type === 'Object Created' ? 'created' : removal, facts);
}

type Facts = { key: string } & Record<'bucket' | 'time' | 'size' | 'etag' | 'versionId' | 'sequencer', unknown>;

function toEvents(action: Action, facts: Facts): SourceEvent[] {
  const container = `s3://${text(fields(facts.bucket, 'bucket').name, 'bucket name')}`;
  const at = timeIn(facts.time, 'time');
  if (facts.key.endsWith('/')) return [];
  const sequencer = optionalText(facts.sequencer)?.toUpperCase();
  return [{ container, key: facts.key, at, ...(sequencer && { sequencer }), change: changeOf(action, facts, at) }];
}

function changeOf(action: Action, facts: Facts, at: number): SourceEvent['change'] {
  const versionId = optionalText(facts.versionId);
  // Removing one version, or a delete marker, may leave another version in view.
  if (action !== 'created') return action === 'deleted' && versionId ? 'ask' : 'deleted';
  // MinIO leaves out a size of zero.
  const { size = 0 } = facts;
  if (!Number.isSafeInteger(size) || (size as number) < 0) throw new UnreadableMessage('Its size is not a byte count.');
  const etag = unquote(optionalText(facts.etag));
  return { size: size as number, modifiedAt: at, ...(etag && { etag }), ...versionOf(versionId) };
}

export function unquote(etag: string | undefined): string | undefined {
  return etag?.replaceAll('"', '') || undefined;
}

/** S3 calls the version of an object in an unversioned bucket `null`. */
export function versionOf(versionId: string | undefined): { versionId?: string } {
  return versionId && versionId !== 'null' ? { versionId } : {};
}
