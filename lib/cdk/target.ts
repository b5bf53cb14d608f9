import type { Duration } from 'aws-cdk-lib';
import type { EcsJobDefinition, IJobDefinition, IJobQueue } from 'aws-cdk-lib/aws-batch';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IStateMachine, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { AirflowTargetOptions, MwaaTargetOptions } from '../config/targets/airflow.js';
import type { BatchJobOptions } from '../config/targets/batch.js';
import type { DatabricksTargetOptions } from '../config/targets/databricks.js';
import type { EventBridgeTargetOptions } from '../config/targets/event-bridge.js';
import type { GlueTargetOptions } from '../config/targets/glue.js';
import type { TargetOptions } from '../config/targets/index.js';
import type { MessageOptions } from '../config/targets/messages.js';
import type { WebhookTargetOptions } from '../config/targets/webhook.js';
import type { SecretRef } from '../core/trigger.js';
import type { ITarget } from './binding.js';
import { type EcsTargetProps, ecsOptions } from './target-ecs.js';
import { KEY_ACTIONS } from './target-permissions.js';

export type { EcsTargetProps };

/** A config file's options, where a secret may also be a Secrets Manager construct. */
export type TargetProps<Options> = {
  readonly [Name in keyof Options as Exclude<Name, 'type'>]:
    | Options[Name]
    | (SecretRef extends Options[Name] ? (Name extends 'parameters' ? never : ISecret) : never);
};

/** The options of `Target.webhook`. */
export interface WebhookTargetProps extends TargetProps<Omit<WebhookTargetOptions, 'timeout'>> {
  /**
   * How long the receiver has to answer: 45 s at most.
   * @default 15 seconds
   */
  readonly timeout?: Duration | WebhookTargetOptions['timeout'];
}

/** A Glue job: the L2 construct, or its name alone. */
export interface GlueJob extends Partial<IGrantable> {
  readonly jobName: string;
}

/** What a trigger starts. Each lets Landfall start and follow that one job, and lets the job read its manifests. */
export const Target = {
  /** Starts an execution whose input is the run. */
  stepFunctions(machine: IStateMachine): ITarget {
    const type = (machine as Partial<StateMachine>).stateMachineType;
    const { stateMachineArn } = machine;
    return plain({ type: 'stepFunctions', stateMachineArn, ...(type && { express: type === 'EXPRESS' }) }, machine);
  },

  /** Invokes a function, version or alias asynchronously, with the run as its event. */
  lambda(handler: IFunction): ITarget {
    return plain({ type: 'lambda', functionName: handler.functionArn }, handler);
  },

  /** Sends the run to a queue. Let its consumer read manifests with `grantReadManifests`. */
  sqs(queue: IQueue, props: MessageOptions = {}): ITarget {
    return {
      bind(_scope, grantee) {
        Grant.addToPrincipalOrResource({
          grantee,
          actions: ['sqs:SendMessage'],
          resourceArns: [queue.queueArn],
          resource: queue,
        });
        queue.encryptionMasterKey?.grant(grantee, ...KEY_ACTIONS);
        return { type: 'sqs', queueUrl: queue.queueUrl, ...props };
      },
    };
  },

  /** Publishes the run to a topic. Let its subscribers read manifests with `grantReadManifests`. */
  sns(topic: ITopic, props: MessageOptions = {}): ITarget {
    return {
      bind(_scope, dispatcher) {
        topic.masterKey?.grant(dispatcher, ...KEY_ACTIONS);
        return { type: 'sns', topicArn: topic.topicArn, ...props };
      },
    };
  },

  /** Puts an event whose `detail` is the run. */
  eventBridge(bus: IEventBus, props: Omit<EventBridgeTargetOptions, 'type' | 'eventBus' | 'region'> = {}): ITarget {
    return plain({ type: 'eventBridge', eventBus: bus.eventBusArn, ...props });
  },

  /** Starts a Glue job run, with the run in its arguments. */
  glue(job: GlueJob, props: Omit<GlueTargetOptions, 'type' | 'jobName'> = {}): ITarget {
    return plain({ type: 'glue', jobName: job.jobName, ...props }, job.grantPrincipal);
  },

  /** Runs one task, on Fargate or on the cluster's instances, with the run in its environment. */
  ecs(props: EcsTargetProps): ITarget {
    return { job: props.taskDefinition.taskRole, bind: (scope) => ecsOptions(scope, props) };
  },

  /** Submits a Batch job, with the run in its environment. */
  batch(queue: IJobQueue, definition: IJobDefinition, props: BatchJobOptions = {}): ITarget {
    const { container } = definition as Partial<EcsJobDefinition>;
    const names = { jobQueue: queue.jobQueueArn, jobDefinition: definition.jobDefinitionArn };
    return plain({ type: 'batch', ...names, ...props }, container?.jobRole);
  },

  /** POSTs the run, signed as Standard Webhooks specifies. */
  webhook({ timeout, ...props }: WebhookTargetProps): ITarget {
    const text = typeof timeout === 'object' ? `${timeout.toMilliseconds()}ms` : timeout;
    return withSecrets({ type: 'webhook', ...props, ...(text !== undefined && { timeout: text }) });
  },

  /** Starts a DAG run, or posts an asset event, in Airflow 2 or 3. */
  airflow(props: TargetProps<AirflowTargetOptions>): ITarget {
    return withSecrets({ type: 'airflow', ...props });
  },

  /** The same in Amazon MWAA. Give the environment's `executionRole` to let its tasks read manifests. */
  mwaa({ executionRole, ...props }: TargetProps<MwaaTargetOptions> & { readonly executionRole?: IGrantable }): ITarget {
    return plain({ type: 'mwaa', ...props }, executionRole);
  },

  /** Runs a Databricks job. */
  databricks(props: TargetProps<DatabricksTargetOptions>): ITarget {
    return withSecrets({ type: 'databricks', ...props });
  },
};

function plain(options: TargetOptions, job?: IGrantable): ITarget {
  return { job, bind: () => options };
}

/** Names each Secrets Manager construct by its ARN. Its own grant covers its key, which the ARN can't show. */
function withSecrets(props: object): ITarget {
  return {
    bind(_scope, dispatcher) {
      const entries = Object.entries(props).map(([name, value]: [string, Partial<ISecret> | undefined]) => {
        if (!value?.grantRead) return [name, value];
        value.grantRead(dispatcher);
        return [name, { secretId: value.secretFullArn ?? value.secretName }];
      });
      return Object.fromEntries(entries);
    },
  };
}
