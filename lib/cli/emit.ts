import { randomUUID } from 'node:crypto';
import { type Command, InvalidArgumentError } from 'commander';
import { EVENT_NAME, EVENT_NAME_RULE } from '../config/event-name.js';
import { UsageError } from '../core/errors.js';
import type { Json } from '../core/file.js';
import { emit } from '../engine/index.js';
import { type ConnectionOptions, connect, withConnection } from './connect.js';
import { printJson, say } from './output.js';

interface Flags extends ConnectionOptions {
  id?: string;
  partition?: string;
  data?: { value: Json };
  json?: boolean;
}

export function define(command: Command): void {
  withConnection(command)
    .argument('<name>', 'the name in event://name')
    .option('--partition <key>', 'its partition key, such as a date')
    .option('--data <json>', 'its extra data', readData)
    .option('--id <id>', 'a repeated id counts once (default: a new one)')
    .option('--json', 'print the result as JSON')
    .action(async (given: string, { id = randomUUID(), partition, data, json, ...connection }: Flags) => {
      const name = given.replace(/^event:\/\//, '');
      if (!EVENT_NAME.test(name)) throw new UsageError(`An event can't be called "${name}": ${EVENT_NAME_RULE}.`);
      const isNew = await emit(await connect(connection, { create: true }), { name, id, partition, data: data?.value });
      if (json) printJson({ name, id, repeated: !isNew });
      else say(isNew ? `Published ${id} to event://${name}.` : `event://${name} already has ${id}, which counts once.`);
    });
}

/** Boxed, since the parser takes a null for a missing value. */
function readData(text: string): { value: Json } {
  try {
    return { value: JSON.parse(text) };
  } catch {
    throw new InvalidArgumentError(`It must be JSON, quoted for the shell, as in '{"rows": 120}'.`);
  }
}
