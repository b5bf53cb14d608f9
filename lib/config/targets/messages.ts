import { z } from 'zod';
import type { TargetKind } from '../kinds.js';
import { kmsKeyArn, textLike } from '../values.js';
import { checkPlaceholders, parameters, someText, type WithParameters } from './parameters.js';

/** The run is the message's text, and `parameters` are its attributes. */
export interface MessageOptions extends WithParameters {
  /**
   * For a FIFO queue or topic. It may hold placeholders.
   * @default '{trigger}'
   */
  messageGroupId?: string;
  /**
   * On AWS: the customer KMS key that encrypts the queue or topic, which sending to it needs.
   * @default the key of a construct that is given to `Target`, and otherwise none
   */
  kmsKeyArn?: string;
}

/** Sends the run to a queue. */
export interface SqsTargetOptions extends MessageOptions {
  type: 'sqs';
  /** Such as `https://sqs.us-east-1.amazonaws.com/123456789012/runs`. */
  queueUrl: string;
}

/** Publishes the run to a topic. */
export interface SnsTargetOptions extends MessageOptions {
  type: 'sns';
  /** Such as `arn:aws:sns:us-east-1:123456789012:runs`. */
  topicArn: string;
}

const message = {
  parameters: parameters.refine(
    (given) => Object.keys(given ?? {}).length <= 10,
    'a message has 10 attributes at most',
  ),
  messageGroupId: someText.optional(),
  kmsKeyArn,
};

export const sqs: TargetKind<SqsTargetOptions> = {
  type: 'sqs',
  schema: z.strictObject({
    type: z.literal('sqs'),
    queueUrl: textLike(
      /^https?:\/\/.+\/\d{12}\/[\w-]+(\.fifo)?$/,
      "a queue's URL, such as https://sqs.us-east-1.amazonaws.com/123456789012/runs",
    ),
    ...message,
  }),
  reportsOutcome: () => false,
  complete: checkPlaceholders,
};

export const sns: TargetKind<SnsTargetOptions> = {
  type: 'sns',
  schema: z.strictObject({
    type: z.literal('sns'),
    topicArn: textLike(
      /^arn:[\w-]+:sns:[\w-]+:\d{12}:[\w-]+(\.fifo)?$/,
      "a topic's ARN, such as arn:aws:sns:us-east-1:123456789012:runs",
    ),
    ...message,
  }),
  reportsOutcome: () => false,
  complete: checkPlaceholders,
};
