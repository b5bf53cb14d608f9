import { z } from 'zod';
import { SECOND } from '../../core/time.js';
import type { SecretRef, SourceSpec } from '../../core/trigger.js';
import type { SourceKind } from '../kinds.js';
import { arn, httpUrl, isToken, kmsKeyArn, secretRef, textLike } from '../values.js';
import { type TokenWebhookOptions, tokenWebhook } from './webhook.js';

/** A folder in an S3 bucket, or on a server that speaks S3. */
export interface S3SourceOptions extends S3Settings {
  /** `s3://bucket/prefix`, with the key written as it is, not encoded. */
  url: string;
  /**
   * The server, such as `https://minio.example.com:9000`.
   * @default AWS, or `AWS_ENDPOINT_URL`
   */
  endpoint?: string;
}

/** How to reach a bucket, and where its events come from. */
export interface S3Settings {
  /** @default the SDK's region at first, then whichever the bucket turns out to be in */
  region?: string;
  /**
   * A role to assume for every call, as for a bucket in another account.
   * @default none
   */
  roleArn?: string;
  /**
   * The external id that the role's trust policy asks for.
   * @default none
   */
  externalId?: string;
  /** @default the SDK's usual chain */
  credentials?: { accessKeyId: SecretRef; secretAccessKey: SecretRef; sessionToken?: SecretRef };
  /**
   * The URL of an SQS queue that already gets the bucket's events. Landfall consumes its messages.
   * @default on AWS, a queue of Landfall's own; on one machine, polling
   */
  queue?: string;
  /**
   * On AWS: an SNS topic that already gets the bucket's events.
   * @default Landfall adds a rule of its own to the bucket
   */
  topicArn?: string;
  /**
   * On AWS: the name or ARN of an EventBridge bus that already gets the bucket's events.
   * @default Landfall adds a rule of its own to the bucket
   */
  eventBus?: string;
  /**
   * On AWS: the customer KMS key that encrypts the objects. Moving them needs it.
   * @default none
   */
  kmsKeyArn?: string;
  /**
   * With `endpoint`: takes the events that MinIO or RustFS posts.
   * @default polling
   */
  webhook?: TokenWebhookOptions;
}

const EVENT_ROUTES = ['queue', 'topicArn', 'eventBus', 'webhook'] as const;

const endpoint = httpUrl.refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), {
  error: 'it must not hold a user or a password; use `credentials`',
  params: { secret: true },
});

export const s3: SourceKind<Omit<S3SourceOptions, 'url'>> = {
  kind: 's3',
  schemes: ['s3'],
  settings: z.strictObject({
    endpoint: endpoint.optional(),
    region: textLike(/^[a-z0-9-]+$/i, 'a region, such as eu-west-1').optional(),
    roleArn: arn('iam', ':123456789012:role/reader').optional(),
    externalId: z.string().min(2).optional(),
    credentials: z
      .strictObject({ accessKeyId: secretRef, secretAccessKey: secretRef, sessionToken: secretRef.optional() })
      .optional(),
    queue: httpUrl.optional(),
    topicArn: arn('sns', 'eu-west-1:123456789012:uploads').optional(),
    eventBus: z.string().min(1).optional(),
    kmsKeyArn,
    webhook: tokenWebhook.optional(),
  }),

  locate(url, { endpoint, ...settings }): SourceSpec<S3Settings> {
    const [, bucket = '', key = ''] = /^s3:\/\/([^/]*)\/?(.*)$/is.exec(url) ?? [];
    checkBucket(bucket);
    checkSettings(settings, endpoint);
    if (key === '/') throw new Error(`it has two slashes after the bucket; write s3://${bucket}/`);
    return {
      kind: 's3',
      container: `s3://${bucket}`,
      root: key.replace(/\/$/, ''),
      mayBeFile: key !== '' && !key.endsWith('/'),
      ...(endpoint && { endpoint: endpoint.replace(/\/+$/, '') }),
      writtenInPlace: false,
      clockSkewMs: 2 * SECOND,
      timeStepMs: SECOND,
      settings,
    };
  },
};

function checkBucket(bucket: string): void {
  if (isToken(bucket)) return;
  // Buckets from before 2018 may have capitals and underscores.
  if (!/^[\w.-]{1,255}$/.test(bucket)) {
    throw new Error("it must start with a bucket's name (letters, digits, dots and hyphens), as in s3://landing/in/");
  }
  if (bucket.endsWith('--x-s3')) {
    throw new Error('a directory bucket lists its keys in no order and sends no events; use a general purpose bucket');
  }
}

function checkSettings(settings: S3Settings, endpoint: string | undefined): void {
  const routes = EVENT_ROUTES.filter((route) => settings[route] !== undefined);
  if (routes.length > 1) throw new Error(`its events can come only one way; keep one of ${routes.join(' and ')}`);
  if (settings.webhook && !endpoint) {
    throw new Error("AWS posts no webhooks; give the MinIO or RustFS server's `endpoint`, or leave out `webhook`");
  }
  if (settings.externalId && !settings.roleArn) throw new Error('`externalId` needs `roleArn`');
}
