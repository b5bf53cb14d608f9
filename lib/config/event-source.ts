import { z } from 'zod';
import type { Json } from '../core/file.js';
import type { Filter } from '../core/trigger.js';
import { EVENT_NAME, EVENT_NAME_RULE } from './event-name.js';
import { type SourceKind, wholeContainer } from './kinds.js';

/** Events that are not files, published with `landfall emit`, SNS or EventBridge. A run has them as `events`. */
export interface EventSourceOptions {
  /** `event://` and the name that they are published under. */
  url: string;
  /**
   * Which of them count.
   * @default all
   */
  where?: {
    /** The partition key, exactly or as a glob. */
    partition?: string;
    /** Values that the event's data must hold, by dotted path: `{ 'table.name': 'orders' }`. */
    data?: Record<string, Json>;
  };
}

const where = z.strictObject({
  partition: z.string().min(1).optional(),
  data: z.record(z.string(), z.json()).optional(),
});

export const event: SourceKind<Pick<Filter, 'where'>> = {
  kind: 'event',
  schemes: ['event'],
  settings: z.strictObject({ where: where.optional() }),
  locate(url) {
    const name = url.slice('event://'.length);
    if (!EVENT_NAME.test(name)) throw new Error(`${EVENT_NAME_RULE}, as in event://orders-loaded`);
    // `where` becomes part of the filter, so that changing it doesn't make this a new source.
    return wholeContainer('event', url);
  },
};
