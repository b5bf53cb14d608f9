// Each kind of target, and the one call of its service's own client that would hand a job the same text.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { BatchClient, SubmitJobCommand } from '@aws-sdk/client-batch';
import { ECSClient, RunTaskCommand } from '@aws-sdk/client-ecs';
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { GlueClient, StartJobRunCommand } from '@aws-sdk/client-glue';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { InvokeRestApiCommand, MWAAClient } from '@aws-sdk/client-mwaa';
import { SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { TargetOptions } from '../../lib/config/targets/index.js';

export interface Case {
  target: TargetOptions;
  bare(run: string): Promise<unknown>;
}

export const SECRET = { env: 'BENCH_SECRET' };

export const commandLog = (dir: string) => join(dir, 'runs.log');

function calling(Client: new () => any, command: (run: string) => object): Case['bare'] {
  let client: any;
  return (run) => {
    client ??= new Client();
    return client.send(command(run));
  };
}

export function casesAt(url: string, dir: string): Record<string, Case> {
  const post = async (body: string) => (await fetch(url, { method: 'POST', body })).text();
  const environment = (value: string) => [{ name: 'RUN', value }];
  const stateMachineArn = 'arn:aws:states:us-east-1:000000000000:stateMachine:job';
  const topicArn = 'arn:aws:sns:us-east-1:000000000000:runs';
  const queueUrl = `${url}/000000000000/runs`;
  const task = { cluster: 'jobs', taskDefinition: 'job' };
  const job = { jobQueue: 'jobs', jobDefinition: 'job' };
  const command = ['sh', '-c', 'cat >> "$0"', commandLog(dir)];
  return {
    'Step Functions': {
      target: { type: 'stepFunctions', stateMachineArn },
      bare: calling(SFNClient, (input) => new StartExecutionCommand({ stateMachineArn, input })),
    },
    Lambda: {
      target: { type: 'lambda', functionName: 'job' },
      bare: calling(LambdaClient, (Payload) => new InvokeCommand({ FunctionName: 'job', Payload })),
    },
    SQS: {
      target: { type: 'sqs', queueUrl },
      bare: calling(SQSClient, (MessageBody) => new SendMessageCommand({ QueueUrl: queueUrl, MessageBody })),
    },
    SNS: {
      target: { type: 'sns', topicArn },
      bare: calling(SNSClient, (Message) => new PublishCommand({ TopicArn: topicArn, Message })),
    },
    'EventBridge, a named bus': {
      target: { type: 'eventBridge', eventBus: 'runs' },
      bare: calling(EventBridgeClient, (Detail) => new PutEventsCommand({ Entries: [{ Detail }] })),
    },
    Glue: {
      target: { type: 'glue', jobName: 'job' },
      bare: calling(GlueClient, (run) => new StartJobRunCommand({ JobName: 'job', Arguments: { '--RUN': run } })),
    },
    ECS: {
      target: { type: 'ecs', ...task, container: 'job' },
      bare: calling(
        ECSClient,
        (run) =>
          new RunTaskCommand({ ...task, overrides: { containerOverrides: [{ environment: environment(run) }] } }),
      ),
    },
    Batch: {
      target: { type: 'batch', ...job },
      bare: calling(
        BatchClient,
        (run) =>
          new SubmitJobCommand({ ...job, jobName: 'job', containerOverrides: { environment: environment(run) } }),
      ),
    },
    MWAA: {
      target: { type: 'mwaa', environment: 'prod', dagId: 'orders' },
      bare: calling(
        MWAAClient,
        (run) => new InvokeRestApiCommand({ Name: 'prod', Method: 'POST', Path: '/dagRuns', Body: JSON.parse(run) }),
      ),
    },
    'Airflow, a DAG': { target: { type: 'airflow', url, token: SECRET, dagId: 'orders' }, bare: post },
    'Airflow, an asset': { target: { type: 'airflow', url, token: SECRET, asset: 'orders' }, bare: post },
    Databricks: { target: { type: 'databricks', host: url, token: SECRET, jobId: 1 }, bare: post },
    'A signed webhook': { target: { type: 'webhook', url, secret: SECRET }, bare: post },
    'A command': {
      target: { type: 'command', command },
      bare(run) {
        const child = spawn(command[0]!, command.slice(1), { stdio: ['pipe', 1, 2] });
        child.stdin!.end(`${run}\n`);
        return once(child, 'exit');
      },
    },
  };
}
