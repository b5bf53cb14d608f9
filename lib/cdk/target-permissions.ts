import { ArnFormat, type Stack, Token } from 'aws-cdk-lib';
import { regionOf } from '../aws/clients.js';
import type { EcsTargetOptions } from '../config/targets/ecs.js';
import type { TargetOptions } from '../config/targets/index.js';
import { UsageError } from '../core/errors.js';
import type { TargetSpec } from '../core/trigger.js';
import { executionArnOf, unqualified } from '../targets/state-machine-arn.js';
import type { Permission } from './binding.js';

/** What writing to an encrypted queue, topic or bucket takes. */
export const KEY_ACTIONS = ['kms:Decrypt', 'kms:GenerateDataKey'];

export function keyPermissions({ kmsKeyArn }: { kmsKeyArn?: string }): Permission[] {
  return kmsKeyArn ? [allow(KEY_ACTIONS, kmsKeyArn)] : [];
}

/**
 * What the dispatcher needs to start and follow a target's jobs, whether the target came from `Target` or from a
 * config file. Where an option takes a name or an ARN, a token that is the whole value is taken for an ARN.
 */
export function targetPermissions(spec: TargetSpec, stack: Stack): Permission[] {
  const target = spec as TargetOptions;
  const region = 'region' in target ? target.region : undefined;
  const named = (service: string, resource: string): string => stack.formatArn({ service, region, resource });
  const arnOf = (service: string, prefix: string, nameOrArn: string): string =>
    nameOrArn.startsWith('arn:') || /^\$\{Token\[[^\]]+\]\}/.test(nameOrArn)
      ? nameOrArn
      : named(service, prefix + nameOrArn);

  switch (target.type) {
    case 'stepFunctions': {
      const [machine, executions] = stateMachineArns(target.stateMachineArn, stack);
      return [
        allow(['states:StartExecution', 'states:DescribeStateMachine'], target.stateMachineArn, machine),
        allow(['states:DescribeExecution'], executions),
      ];
    }
    case 'lambda':
      return [allow(['lambda:InvokeFunction'], arnOf('lambda', 'function:', target.functionName))];
    case 'sqs':
      // `Target.sqs` grants by the queue's ARN, which a URL that is not yet known can't show.
      if (Token.isUnresolved(target.queueUrl)) return keyPermissions(target);
      return [allow(['sqs:SendMessage'], queueArn(target.queueUrl, stack)), ...keyPermissions(target)];
    case 'sns':
      return [allow(['sns:Publish'], target.topicArn), ...keyPermissions(target)];
    case 'eventBridge': {
      const bus = arnOf('events', 'event-bus/', target.eventBus ?? 'default');
      return [allow(['events:PutEvents', 'events:DescribeEventBus'], bus)];
    }
    case 'glue':
      return [allow(['glue:StartJobRun', 'glue:GetJobRun', 'glue:GetJobRuns'], named('glue', `job/${target.jobName}`))];
    case 'ecs':
      return ecsPermissions(target, arnOf, stack);
    case 'batch': {
      const definition = arnOf('batch', 'job-definition/', target.jobDefinition);
      const queue = arnOf('batch', 'job-queue/', target.jobQueue);
      const jobs = stack.formatArn({ service: 'batch', region: regionOf(queue) ?? region, resource: 'job/*' });
      // A submission is also authorised on the job that it makes. Batch can't limit its reads to a resource.
      return [
        allow(['batch:SubmitJob'], queue, definition, withRevision(definition), jobs),
        allow(['batch:DescribeJobs', 'batch:ListJobs'], '*'),
      ];
    }
    case 'mwaa': {
      const role = named('airflow', `role/${target.environment}/${target.airflowRole ?? 'User'}`);
      return [allow(['airflow:InvokeRestApi'], role)];
    }
    default:
      return [];
  }
}

function allow(actions: string[], ...resources: string[]): Permission {
  return { actions, resources: [...new Set(resources)] };
}

function stateMachineArns(arn: string, stack: Stack): [machine: string, executions: string] {
  if (arn.startsWith('arn:')) return [unqualified(arn), executionArnOf(arn, '*')];
  // Each part cut from a token is a long expression, and IAM limits a policy's size, so only the name is.
  const { resourceName } = stack.splitArn(arn, ArnFormat.COLON_RESOURCE_NAME);
  return [arn, `arn:${stack.partition}:states:*:*:execution:${resourceName}:*`];
}

function queueArn(url: string, stack: Stack): string {
  const [account, resource = ''] = url.split('/').slice(-2);
  return stack.formatArn({ service: 'sqs', region: regionOf(url), account, resource });
}

/** A definition named without its revision stands for the latest, whichever that comes to be. */
function withRevision(arn: string): string {
  return /:\d+$|\]\}$/.test(arn) ? arn : `${arn}:*`;
}

function ecsPermissions(
  { cluster, taskDefinition, roleArns }: EcsTargetOptions,
  arnOf: (service: string, prefix: string, nameOrArn: string) => string,
  stack: Stack,
): Permission[] {
  if (!roleArns) {
    throw new UsageError(
      `In ${stack.stackName}, the ECS target ${taskDefinition} needs roleArns: the ARNs of its task role and ` +
        'execution role, or [] if it has neither. ECS starts a task only for a caller who may pass them.',
    );
  }
  const inCluster = { ArnEquals: { 'ecs:cluster': arnOf('ecs', 'cluster/', cluster) } };
  const toTasks = { StringEquals: { 'iam:PassedToService': 'ecs-tasks.amazonaws.com' } };
  return [
    {
      ...allow(['ecs:RunTask'], withRevision(arnOf('ecs', 'task-definition/', taskDefinition))),
      conditions: inCluster,
    },
    { ...allow(['ecs:DescribeTasks', 'ecs:ListTasks'], '*'), conditions: inCluster },
    ...(roleArns.length > 0 ? [{ ...allow(['iam:PassRole'], ...roleArns), conditions: toTasks }] : []),
  ];
}
