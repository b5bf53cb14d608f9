/** What a trigger needs to be allowed, worked out from its definition alone. */
import { ArnFormat, Stack, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import type { S3Settings } from '../config/sources/s3.js';
import type { SourceSpec, Trigger } from '../core/trigger.js';
import type { Permission } from './binding.js';
import { secretsIn } from './secrets.js';
import { keyPermissions, targetPermissions } from './target-permissions.js';

/** A role's inline policies may have 10,240 characters in all, and an update holds the old ones and the new. */
export const MOST_NAMED_BUCKETS = 20;

export const bucketNameOf = ({ container }: SourceSpec): string => container.slice('s3://'.length);

export const s3SettingsOf = (source: SourceSpec): S3Settings => source.settings as S3Settings;

export const bucketArnOf = (scope: Construct, source: SourceSpec): string =>
  `arn:${Stack.of(scope).partition}:s3:::${bucketNameOf(source)}`;

/** Listing the sources and looking at their files, which every function does. */
export function readPermissions(scope: Construct, { inputs }: Trigger): Permission[] {
  return inputs.flatMap(({ source }) =>
    reaching(scope, source, () => [
      // With a condition on the prefix, S3 would answer a look at a missing key with 403, not 404.
      { actions: ['s3:ListBucket'], resources: [bucketArnOf(scope, source)] },
      { actions: ['s3:GetObject'], resources: objectsOf(scope, source) },
    ]),
  );
}

/** Starting the job, and all else that only the dispatcher does. */
export function dispatchPermissions(scope: Construct, trigger: Trigger): Permission[] {
  const { target, select, notify = [] } = trigger;
  const topics = notify.flatMap((channel) => ('topicArn' in channel ? channel.topicArn : []));
  const stack = Stack.of(scope);
  return [
    ...targetPermissions(target, stack),
    ...(select && 'functionName' in select ? targetPermissions({ type: 'lambda', ...select }, stack) : []),
    ...topics.map((topicArn) => ({ actions: ['sns:Publish'], resources: [topicArn] })),
    ...secretPermissions(scope, [target, notify]),
    ...tidyPermissions(scope, trigger),
  ];
}

/** Adding and removing a bucket's notification rules, as one of `buckets` buckets. */
export function rulePermissions(scope: Construct, source: SourceSpec, buckets: number): Permission[] {
  const { partition, account } = Stack.of(scope);
  const actions = ['s3:GetBucketLocation', 's3:GetBucketNotification', 's3:PutBucketNotification'];
  const conditions = { StringEquals: { 's3:ResourceAccount': account } };
  return reaching(scope, source, () => [
    buckets > MOST_NAMED_BUCKETS
      ? { actions, resources: [`arn:${partition}:s3:::*`], conditions }
      : { actions, resources: [bucketArnOf(scope, source)] },
  ]);
}

/** `direct` is for a bucket that our own roles reach. Any other source takes its secrets, or its role. */
function reaching(scope: Construct, source: SourceSpec, direct: () => Permission[]): Permission[] {
  if (isDirect(source)) return direct();
  const { roleArn, credentials } = source.kind === 's3' ? s3SettingsOf(source) : ({} as S3Settings);
  const role = roleArn && !credentials ? [{ actions: ['sts:AssumeRole'], resources: [roleArn] }] : [];
  return [...role, ...secretPermissions(scope, source.settings)];
}

function isDirect(source: SourceSpec): boolean {
  if (source.kind !== 's3') return false;
  const { roleArn, credentials, webhook } = s3SettingsOf(source);
  return !(roleArn || credentials || webhook);
}

function tidyPermissions(scope: Construct, { inputs, afterRun }: Trigger): Permission[] {
  return inputs
    .filter(({ source }) => isDirect(source))
    .flatMap(({ source, marker, removeMarker }): Permission[] => {
      const files = objectsOf(scope, source);
      const markers = removeMarker ? [`${objectsUnder(scope, source, source.root)}${plainEnd(marker ?? '')}`] : [];
      const deletable = afterRun ? files : markers;
      const deleting = deletable.length > 0 ? [{ actions: ['s3:DeleteObject'], resources: deletable }] : [];
      if (afterRun?.action !== 'move') return deleting;
      return [
        ...deleting,
        { actions: ['s3:GetObjectTagging'], resources: files },
        {
          actions: ['s3:PutObject', 's3:PutObjectTagging', 's3:AbortMultipartUpload'],
          resources: [objectsUnder(scope, source, afterRun.to)],
        },
        ...keyPermissions(s3SettingsOf(source)),
      ];
    });
}

function objectsOf(scope: Construct, source: SourceSpec): string[] {
  const below = objectsUnder(scope, source, source.root);
  if (!source.mayBeFile || !below.endsWith('/*')) return [below];
  // A token may turn out to end in a slash.
  return Token.isUnresolved(source.root) ? [below.replace(/\/\*$/, '*')] : [below, below.slice(0, -2)];
}

function objectsUnder(scope: Construct, source: SourceSpec, folder: string): string {
  return `${bucketArnOf(scope, source)}/${plainStart(folder && `${folder}/`)}*`;
}

/** A policy can't hold every character that a key can, so a pattern ends at the first that isn't plain. */
function plainStart(key: string): string {
  return key.replace(/([^ -~]|\$\{(?!Token\[)).*/s, '');
}

function plainEnd(name: string): string {
  return plainStart(name) === name && !/[[{]/.test(name) ? name : '';
}

function secretPermissions(scope: Construct, value: unknown): Permission[] {
  const ids = secretsIn(value).flatMap((ref) => ('secretId' in ref ? ref.secretId : []));
  if (ids.length === 0) return [];
  return [
    { actions: ['secretsmanager:GetSecretValue'], resources: ids.flatMap((id) => secretArns(Stack.of(scope), id)) },
    decryptingVia('secretsmanager'),
  ];
}

/** For a resource whose key a definition doesn't name. It works only on that service's own calls. */
export function decryptingVia(service: string): Permission {
  return {
    actions: ['kms:Decrypt'],
    resources: ['*'],
    conditions: { StringLike: { 'kms:ViaService': `${service}.*` } },
  };
}

/** Secrets Manager adds six random characters to a name, which an ARN may or may not have been given with. */
function secretArns(stack: Stack, id: string): string[] {
  if (id.startsWith('arn:')) return [id, `${id}-??????`];
  // The CDK works a secret's name out of its ARN, so a token that is a bare reference is the ARN itself.
  const resolved = stack.resolve(id);
  if (typeof resolved === 'object' && !('Fn::Join' in resolved || 'Fn::Select' in resolved)) return [id];
  const name = { resource: 'secret', resourceName: `${id}-??????`, arnFormat: ArnFormat.COLON_RESOURCE_NAME };
  return [stack.formatArn({ service: 'secretsmanager', ...name })];
}
