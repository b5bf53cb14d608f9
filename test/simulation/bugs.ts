import type { Patch } from './bundle.js';

interface Bug extends Patch {
  /** The promises that it breaks. */
  breaks: string[];
  /** Where the search for it begins, to save time. */
  firstSeed?: number;
}

/** Mistakes that the checker must catch. */
export const BUGS: Record<string, Bug> = {
  'timer-and-run-state-in-one-record': {
    file: 'engine/timers.ts',
    from: 'const key = timerKey(store, wake);\n  const dueAt',
    to: `const key = timerKey(store, wake);
      if (wake.kind === 'lane') {
        const lane = { pk: 'lane/' + wake.trigger + '/' + laneId(wake), sk: 'state' };
        const [row] = await read(store, [lane]);
        await store.commit([put(lane, row, row?.value ?? {})]);
      }
      const dueAt`,
    breaks: ['prompt'],
    firstSeed: 358,
  },
  'chunks-as-a-change-log': {
    file: 'engine/arrivals.ts',
    from: '...[...this.#edited.values()].map(({ row, files }) => keepOnly(row, files)),',
    to: '',
    breaks: ['as it last stood', 'no loss'],
  },
  'timer-stored-before-it-is-sent': {
    file: 'engine/timers.ts',
    from: 'await ports.timers.send(wake, dueAt);\n  await store.commit([overwrite(key, { wake, dueAt, sent: true })]);',
    to: 'await store.commit([overwrite(key, { wake, dueAt, sent: true })]);\n  await ports.timers.send(wake, dueAt);',
    breaks: ['prompt'],
    firstSeed: 944,
  },
  'duplicates-arm-no-timer': {
    file: 'engine/ingest.ts',
    from: 'if (redelivered) {',
    to: 'if (redelivered && writes.length > 0) {',
    breaks: ['prompt', 'no loss'],
    firstSeed: 144,
  },
  'commits-without-conditions': {
    file: 'engine/rows.ts',
    from: "expect: was?.version ?? 'absent'",
    to: "expect: 'any'",
    breaks: ['once', 'concurrency', 'as it last stood'],
  },
  'events-taken-in-order-of-delivery': {
    file: 'core/observe.ts',
    from: 'if (!isNewer(evidence, record)) return lateEvidence(record, seen);',
    to: '',
    breaks: ['once', 'as it last stood'],
  },
  'late-deletions-ignored': {
    file: 'core/observe.ts',
    from: 'if (deletedSinceTaken && !waiting) return offer(record, seen);',
    to: '',
    breaks: ['no loss', 'prompt'],
    firstSeed: 83,
  },
  'failed-listing-taken-for-whole': {
    file: 'engine/listing.ts',
    from: 'for await (const page of source.list(range)) {',
    to: 'for await (const page of (async function* () { try { yield* source.list(range); } catch {} })()) {',
    breaks: ['once', 'only arrivals'],
  },
  'marker-trusted-without-a-listing': {
    file: 'engine/dispatch.ts',
    from: 'if (unlisted.length > 0)',
    to: 'if (false)',
    breaks: ['never early'],
    firstSeed: 116,
  },
  'changes-leave-the-quiet-period-alone': {
    file: 'engine/survey.ts',
    from: 'Math.max(cutoffAt, edit?.value ?? 0)',
    to: 'cutoffAt',
    breaks: ['never early'],
    firstSeed: 38,
  },
  'lanes-race-for-the-last-slot': {
    file: 'engine/seal.ts',
    from: '...(rows.slots ? [put(keys.slots(lane.trigger), rows.slots.row, true)] : []),',
    to: '',
    breaks: ['concurrency'],
    firstSeed: 184,
  },
  'select-asked-anew-for-each-attempt': {
    file: 'engine/launch.ts',
    from: 'if (trigger.select && row.value.selected === undefined)',
    to: 'if (trigger.select)',
    breaks: ['same payload'],
  },
  'repeated-start-not-flagged': {
    file: 'engine/launch.ts',
    from: 'repeated: tries > 1',
    to: 'repeated: false',
    breaks: ['once'],
  },
  'refusal-kept-quiet': {
    file: 'engine/launch.ts',
    from: "await raise(ports, { trigger: trigger.name, kind: 'runParked', message });",
    to: '',
    breaks: ['nothing silent'],
  },
  'lost-timers-never-resent': {
    file: 'engine/recovery.ts',
    from: 'if (sent && dueAt > now - OVERDUE_MS) return;',
    to: 'if (sent) return;',
    breaks: ['no loss', 'settles'],
  },
  'tidying-after-a-failed-job': {
    file: 'engine/follow.ts',
    from: 'switch (state) {',
    to: "switch (state === 'failed' && afterRun ? 'succeeded' : state) {",
    breaks: ['left alone'],
  },
};
