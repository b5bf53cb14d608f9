import type { Command } from 'commander';
import { pMapIterable } from 'p-map';
import { sourceUrl } from '../core/run.js';
import type { Trigger } from '../core/trigger.js';
import { type Finding, type Ports, readIncidents, readTriggers } from '../engine/index.js';
import { Adapters } from '../local/adapters.js';
import { MemoryStore } from '../stores/memory.js';
import { checkSource, checkTarget } from './check-findings.js';
import { type ConnectionOptions, connect, withConnection } from './connect.js';
import { type DefinitionFlags, readDefinitions, withDefinitions } from './definitions.js';
import { EXIT } from './exit-codes.js';
import { print, printable, printJson } from './output.js';

type Flags = ConnectionOptions & DefinitionFlags & { json?: boolean };

interface Subjects extends Pick<Ports, 'source' | 'target' | 'store'> {
  triggers: Trigger[];
}

interface Result extends Finding {
  trigger: string;
  /** The source's URL, or the target's type. */
  subject: string;
}

/** OpenSSH starts to drop connections once ten are logging in. */
const TRIGGERS_AT_ONCE = 8;

export function define(command: Command): void {
  withConnection(withDefinitions(command))
    .option('--json', 'print the findings as JSON')
    .action(async () => {
      const flags = command.opts<Flags>();
      const subjects = await subjectsOf(command, flags);
      const findings: Result[] = [];
      const check = async (trigger: Trigger): Promise<[Trigger, Result[]]> => [
        trigger,
        [...(await checkTrigger(trigger, subjects)), ...(flags.stack ? [] : checkEmail(trigger))],
      ];
      for await (const [trigger, found] of pMapIterable(subjects.triggers, check, { concurrency: TRIGGERS_AT_ONCE })) {
        if (!flags.json) show(trigger, found);
        findings.push(...found);
      }
      const ok = findings.every(({ level }) => level !== 'error');
      if (flags.json) printJson({ ok, findings });
      if (!ok) process.exitCode = EXIT.failed;
    });
}

/** The triggers that a stack or a state holds, where only that is named; otherwise those of the flags or the config. */
async function subjectsOf(command: Command, flags: Flags): Promise<Subjects> {
  const defined = command.args.length > 0 || flags.config !== undefined;
  if (!defined && (flags.stack ?? flags.state) !== undefined) {
    const { source, target, store } = await connect(flags);
    const records = (await readTriggers(store)).filter(({ removedAt }) => removedAt === undefined);
    return { source, target, store, triggers: records.map(({ definition }) => definition) };
  }
  if (flags.stack) command.error('error: --stack checks what is deployed, so it takes no source and no --config');
  const { triggers, custom } = await readDefinitions(command);
  const store = new MemoryStore();
  const adapters = new Adapters({ store, custom, stateDir: flags.state });
  return { triggers, store, source: (spec) => adapters.source(spec), target: (spec) => adapters.target(spec) };
}

async function checkTrigger({ name, inputs, target }: Trigger, subjects: Subjects): Promise<Result[]> {
  const about = async (subject: string, findings: Promise<Finding[]>): Promise<Result[]> =>
    (await findings).map((finding) => ({ trigger: name, subject, ...finding }));
  const incidents = readIncidents(subjects.store, name).then((all) =>
    all.filter(({ resolvedAt }) => !resolvedAt).map(({ message }): Finding => ({ level: 'warning', message })),
  );
  const results = await Promise.all([
    ...inputs.map((input) =>
      about(
        sourceUrl(input.source),
        checkSource(input, (spec) => subjects.source(spec, name, input.name)),
      ),
    ),
    about(`${target.type} target`, checkTarget(subjects.target(target, name))),
    about('open incident', incidents),
  ]);
  return results.flat();
}

function checkEmail({ name: trigger, notify = [] }: Trigger): Result[] {
  if (process.env.LANDFALL_SMTP_URL || !notify.some((channel) => 'email' in channel)) return [];
  const [message, fix] = ['A local host has no mail server to send it by.', 'Set LANDFALL_SMTP_URL.'];
  return [{ trigger, subject: 'email', level: 'warning', message, fix }];
}

function show({ name }: Trigger, results: Result[]): void {
  print(name);
  for (const { level, subject, message, fix } of results) {
    print(printable(`  ${level.padEnd(7)}  ${subject}: ${message}`));
    if (fix) print(printable(`           Fix: ${fix}`));
  }
}
