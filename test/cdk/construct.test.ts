import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type App, CfnParameter, Duration, SecretValue, Stack } from 'aws-cdk-lib';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { Bucket, EventType } from 'aws-cdk-lib/aws-s3';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { SqsDestination } from 'aws-cdk-lib/aws-s3-notifications';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, test } from 'vitest';
import { Landfall, Source, Target } from '../../lib/cdk/index.js';
import { parseTrigger } from '../../lib/config/index.js';
import { UsageError } from '../../lib/core/errors.js';
import { MACHINE, newStack, synth, target } from './synth.js';

const lambdaIn = (stack: Stack, id: string) =>
  new LambdaFunction(stack, id, {
    runtime: Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: Code.fromInline('//'),
  });

function setUp(props = {}) {
  const stack = newStack();
  return { stack, landfall: new Landfall(stack, 'Landfall', props) };
}

describe('a stack with one trigger', () => {
  const build = () => {
    const { stack, landfall } = setUp();
    landfall.addTrigger('orders', {
      source: Source.s3(new Bucket(stack, 'Landing'), { prefix: 'orders/' }),
      waitAfterLastChange: Duration.seconds(30),
      retry: { attempts: 3, delay: Duration.minutes(1) },
      target,
    });
    return synth(stack);
  };

  test('keeps the logical ids of what holds state, and retains the ledger and the manifests', () => {
    const { ofType } = build();
    const holders = ['AWS::DynamoDB::Table', 'AWS::S3::Bucket', 'AWS::SQS::Queue', 'Custom::LandfallTriggers'];
    const ids = [...holders.flatMap((type) => ofType(type, 'Landfall')), ...ofType('AWS::SNS::Topic', 'Routes')];
    // A change here replaces users' resources at their next deployment.
    expect(ids.map(({ id, DeletionPolicy }) => `${id} ${DeletionPolicy ?? 'Delete'}`)).toMatchInlineSnapshot(`
      [
        "LandfallStateLedgerAC89C920 Retain",
        "LandfallStateManifests9DED0CBE Retain",
        "LandfallQueuesDeadEvents0D1E027E Delete",
        "LandfallQueuesDeadWakes054122DE Delete",
        "LandfallQueuesEvents1EF02B2D Delete",
        "LandfallQueuesPolls935EF756 Delete",
        "LandfallQueuesDispatchesBB3AF9F5 Delete",
        "LandfallDeploymentTriggers40BEE9D9 Delete",
        "LandfallRoutesTopic2EE593E6 Delete",
      ]
    `);
  });

  test('stores the definition that a config file would give, and is the same at every synthesis', () => {
    const options = {
      source: 's3://x/orders/',
      waitAfterLastChange: '30s',
      retry: { attempts: 3, delay: '1m' },
      target,
    };
    const expected = parseTrigger('orders', options, { baseDir: '.', host: 'aws' });
    expected.inputs[0]!.source.container = 's3://<Landing>';
    const [first, second] = [build(), build()];
    expect(first.triggers()).toEqual([expected]);
    expect(second.artifact.template).toEqual(first.artifact.template);
  });

  test('gives each function only what its part needs', () => {
    const { allowed } = build();
    const outside = (role: string) => allowed(role).filter((line) => !/<Landfall/.test(line));
    const reading = ['s3:ListBucket arn:aws:s3:::<Landing>', 's3:GetObject arn:aws:s3:::<Landing>/orders/*'];
    expect(outside('OnObjectCreated')).toEqual(reading);
    expect(outside('Poller')).toEqual(reading);
    expect(outside('Dispatcher').filter((line) => !line.startsWith('states:'))).toEqual(reading);
    expect(outside('Dispatcher')).toContain(`states:StartExecution ${MACHINE}`);
    expect(outside('Deployer')).toEqual(
      ['GetBucketLocation', 'GetBucketNotification', 'PutBucketNotification'].map(
        (a) => `s3:${a} arn:aws:s3:::<Landing>`,
      ),
    );
  });

  test('has no batching window, public URL or loop detection, and few enough alarms to idle cheaply', () => {
    const { ofType } = build();
    for (const mapping of ofType('AWS::Lambda::EventSourceMapping')) {
      expect(mapping).toMatchObject({ BatchSize: 10, FunctionResponseTypes: ['ReportBatchItemFailures'] });
      expect(mapping.MaximumBatchingWindowInSeconds).toBeUndefined();
    }
    for (const each of ofType('AWS::Lambda::Function')) {
      expect(each).toMatchObject({ Architectures: ['arm64'], RecursiveLoop: 'Allow' });
    }
    expect(ofType('AWS::Lambda::Url')).toEqual([]);
    expect(ofType('AWS::CloudWatch::Alarm').length).toBeLessThanOrEqual(12);
    expect(ofType('AWS::CloudWatch::Dashboard')).toHaveLength(1);
  });
});

test('refuses a mistake at once, in a sentence with the trigger and the fix', () => {
  const { stack, landfall } = setUp();
  const bucket = new Bucket(stack, 'Landing');
  const source = Source.s3(bucket);
  const webhook = { type: 'webhook', url: 'https://example.com/' };
  landfall.addTrigger('taken', { source, target });
  const cases: [object, RegExp][] = [
    [{ waitAfterLastChnage: '5s' }, /"a".*Did you mean.*waitAfterLastChange/],
    [{ waitAfterLastChange: 30 }, /"a".*needs a unit/],
    [
      { maxWait: Duration.seconds(new CfnParameter(stack, 'N', { type: 'Number' }).valueAsNumber) },
      /"a": maxWait is a token/,
    ],
    [{ source: bucket }, /"a": source is the construct Test\/Landing; write Source.s3\(bucket\)/],
    [{ source: Source.s3(bucket, { prefx: 'in/' } as object) }, /"a".*prefx/],
    [{ source: './inbox' }, /"a": source/],
    [{ source: Source.url('s3://b/', { endpoint: 'https://minio.example.com' }), detect: 'events' }, /"a".*detect/],
    [{ target: { type: 'command', command: ['true'] } }, /"a": target/],
    [{ target: { ...webhook, secret: { env: 'KEY' } } }, /"a".*\{ env: 'KEY' \}.*AWS.*secretId/],
    [{ target: { ...webhook, url: SecretValue.secretsManager('url').unsafeUnwrap() } }, /"a" holds a secret's value/],
  ];
  for (const [options, message] of cases) {
    const add = () => landfall.addTrigger('a', { source, target, ...options } as never);
    expect(add).toThrow(message);
    expect(add).toThrow(UsageError);
  }
  expect(() => landfall.addTrigger('taken', { source, target })).toThrow(/two triggers named "taken"/);
});

test.each([
  { type: 'sqs', queueUrl: 'https://sqs.us-east-1.amazonaws.com/111111111111/runs' },
  { type: 'sns', topicArn: 'arn:aws:sns:us-east-1:111111111111:runs' },
] as const)("grants the key of a config file's $type target", (encrypted) => {
  const { stack, landfall } = setUp();
  const kmsKeyArn = 'arn:aws:kms:us-east-1:111111111111:key/k';
  landfall.addConfig({ triggers: { t: { source: 's3://a/in/', target: { ...encrypted, kmsKeyArn } } } });
  expect(synth(stack).allowed('Dispatcher')).toEqual(
    expect.arrayContaining([`kms:Decrypt ${kmsKeyArn}`, `kms:GenerateDataKey ${kmsKeyArn}`]),
  );
});

test("derives a config file's grants from its URLs, ARNs and secrets", () => {
  const { stack, landfall } = setUp();
  const role = 'arn:aws:iam::222222222222:role/reader';
  const key = 'arn:aws:kms:us-east-1:111111111111:key/k';
  landfall.addConfig({
    triggers: {
      move: { source: { url: 's3://a/in', kmsKeyArn: key }, afterRun: { moveTo: 's3://a/done/' }, target },
      marker: { source: 's3://b/in/', marker: 'READY', removeMarker: true, target },
      foreign: { source: { url: 's3://c/', roleArn: role }, afterRun: 'delete', target },
      unicode: { source: 's3://d/in/日本/', notify: [{ email: 'a@example.com' }], target },
      ftp: { source: { url: 'ftp://me@example.com/in', password: { secretId: 'ftp' } }, target },
    },
  });
  const { allowed, ofType } = synth(stack);
  const writes = (name: string) => allowed(name).filter((line) => /^s3:(Put|Delete)Object arn/.test(line));
  expect(writes('Dispatcher').sort()).toEqual([
    's3:DeleteObject arn:aws:s3:::a/in',
    's3:DeleteObject arn:aws:s3:::a/in/*',
    's3:DeleteObject arn:aws:s3:::b/in/*READY',
    's3:PutObject arn:aws:s3:::a/done/*',
  ]);
  expect(writes('Poller')).toEqual([]);
  expect(allowed('Poller')).toEqual(
    expect.arrayContaining([
      `sts:AssumeRole ${role}`,
      's3:GetObject arn:aws:s3:::d/in/*',
      'secretsmanager:GetSecretValue arn:aws:secretsmanager:us-east-1:111111111111:secret:ftp-??????',
    ]),
  );
  expect(allowed('Dispatcher')).toContain(`kms:GenerateDataKey ${key}`);
  expect(allowed('Dispatcher')).toContain('sns:Publish <LandfallNotices>');
  expect(allowed('Deployer')).toContain(`sts:AssumeRole ${role}`);
  expect(allowed('Landfall').join()).not.toContain(':::c');
  expect(ofType('AWS::SNS::Subscription', 'Notices')).toMatchObject([{ FilterPolicy: { email: ['a@example.com'] } }]);
});

test('takes events from an existing topic, queue and bus without touching the bucket', () => {
  const { stack, landfall } = setUp();
  const bucket = Bucket.fromBucketName(stack, 'Theirs', 'theirs');
  const queue = new Queue(stack, 'Queue', { encryptionMasterKey: new Key(stack, 'QueueKey') });
  const topic = Topic.fromTopicArn(stack, 'Topic', 'arn:aws:sns:eu-west-1:222222222222:uploads');
  const eventBus = EventBus.fromEventBusName(stack, 'Bus', 'default');
  for (const [name, props] of Object.entries({ a: { topic }, b: { topic }, c: { queue }, 'd=1': { eventBus } })) {
    landfall.addTrigger(name[0]!, { source: Source.s3(bucket, { prefix: `${name}/`, ...props }), target });
  }
  const { ofType, allowed } = synth(stack);
  expect(ofType('AWS::SNS::Subscription', 'topic')).toMatchObject([{ TopicArn: topic.topicArn, Region: 'eu-west-1' }]);
  expect(ofType('AWS::Lambda::EventSourceMapping', 'queue')).toMatchObject([{ EventSourceArn: '<Queue.Arn>' }]);
  expect(allowed('OnObjectCreated')).toContain('kms:Decrypt <QueueKey.Arn>');
  expect(ofType('AWS::Events::Rule', 'bus')[0].EventPattern.detail).toEqual({
    bucket: { name: ['theirs'] },
    object: { key: [{ prefix: 'd' }] },
  });
  expect(allowed('Deployer').join()).not.toContain('theirs');
});

test.each(['before', 'after'])("a bucket's own notifications, added %s the trigger, merge with ours", (order) => {
  const build = (prefix: string) => {
    const { stack, landfall } = setUp();
    const bucket = new Bucket(stack, 'Landing', { bucketName: 'landing' });
    const destination = new SqsDestination(new Queue(stack, 'Theirs'));
    const steps = [
      () => bucket.addEventNotification(EventType.OBJECT_CREATED, destination, { prefix }),
      () => landfall.addTrigger('a', { source: order === 'after' ? 's3://landing/in/' : Source.s3(bucket), target }),
    ];
    for (const step of order === 'before' ? steps : steps.reverse()) step();
    const { ofType, allowed } = synth(stack);
    const [[theirs], [ours]] = [ofType('Custom::S3BucketNotifications'), ofType('Custom::LandfallTriggers')];
    expect(theirs.Managed).toBe(false);
    expect(allowed('BucketNotificationsHandler')).toContain('s3:GetBucketNotification <Landing.Arn>');
    expect(ours.DependsOn).toContain(theirs.id);
    return ours.Revision;
  };
  expect(build('x/')).not.toBe(build('y/'));
});

test('a job in a stack that this one depends on may read manifests, with no cycle', () => {
  const { stack, landfall } = setUp();
  const jobs = new Stack(stack.node.root as App, 'Jobs');
  landfall.addTrigger('a', { source: Source.s3(new Bucket(jobs, 'In')), target: Target.lambda(lambdaIn(jobs, 'Job')) });
  expect(synth(stack).allowed('JobServiceRole')).toEqual(['s3:GetObject <LandfallStateManifests.Arn>/*']);
  expect(jobs.dependencies).toEqual([]);
});

test('bundles a select module, with its imports, into a function that the dispatcher may call', async () => {
  const { stack, landfall } = setUp();
  const folder = (stack.node.root as App).outdir;
  writeFileSync(join(folder, 'limit.cjs'), "exports.limit = require('node:path').sep.length;");
  const select = join(folder, 'first.ts');
  writeFileSync(select, "import { limit } from './limit.cjs'; export default (items: []) => items.slice(0, limit);");
  for (const name of ['a', 'b']) landfall.addTrigger(name, { source: 's3://b/', select, target });
  landfall.addTrigger('c', { source: 's3://b/', select: lambdaIn(stack, 'Pick'), target });
  writeFileSync(join(folder, 'none.ts'), 'export const other = 1;');
  expect(() => landfall.addTrigger('d', { source: 's3://b/', select: join(folder, 'none.ts'), target })).toThrow(
    /"d": select.*default/,
  );

  const { triggers, allowed, ofType } = synth(stack);
  expect(ofType('AWS::Lambda::Function', 'Select')).toHaveLength(1);
  for (const { select } of triggers()) {
    expect(allowed('Dispatcher')).toContain(`lambda:InvokeFunction ${(select as any).functionName}`);
  }
  const asset = landfall.node.findAll().find((node) => node instanceof Asset && node.node.path.includes('Select'));
  const { handler } = await import(pathToFileURL(join((asset as Asset).assetPath, 'index.mjs')).href);
  expect(await handler({ items: [1, 2], context: {} })).toEqual([1]);
});

test('a VPC, a customer key, a batching window, a webhook and an operator', () => {
  const stack = newStack();
  const landfall = new Landfall(stack, 'Landfall', {
    vpc: new Vpc(stack, 'Vpc'),
    encryptionKey: new Key(stack, 'Key'),
    batchingWindow: Duration.seconds(5),
  });
  const secret = { secretId: new Secret(stack, 'Token').secretArn };
  const source = Source.url('s3://b/', { endpoint: 'https://minio.example.com', webhook: { secret } });
  landfall.addTrigger('a', { source, target });
  landfall.grantOperate(new Role(stack, 'Operator', { assumedBy: new AccountRootPrincipal() }));
  const { ofType, allowed, artifact } = synth(stack);

  const outside = ofType('AWS::Lambda::Function').filter(({ VpcConfig }) => !VpcConfig);
  expect(outside.map(({ id }) => id)).toEqual([expect.stringContaining('Deployer')]);
  for (const { KmsMasterKeyId } of [...ofType('AWS::SQS::Queue'), ...ofType('AWS::SNS::Topic')]) {
    expect(KmsMasterKeyId).toBe('<Key.Arn>');
  }
  for (const role of ['OnObjectCreated', 'Dispatcher', 'Poller', 'Webhook', 'Deployer', 'Operator']) {
    expect(allowed(role)).toEqual(expect.arrayContaining(['kms:Decrypt <Key.Arn>', 'kms:GenerateDataKey <Key.Arn>']));
  }
  expect(ofType('AWS::Lambda::EventSourceMapping', 'Events')).toMatchObject([{ MaximumBatchingWindowInSeconds: 5 }]);
  expect(ofType('AWS::Lambda::Url')).toHaveLength(1);
  expect(allowed('Webhook')).toContain('secretsmanager:GetSecretValue <Token>');
  expect(readFileSync(artifact.templateFullPath, 'utf8')).not.toContain('{{resolve');
});
