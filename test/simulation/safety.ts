// What must never happen, checked at each call of the target and each removal of a file, whatever the faults.
import type { Run, RunEvent, RunFile } from '../../lib/core/run.js';
import type { Trigger } from '../../lib/core/trigger.js';
import { type Change, type Path, type RunRecord, Violation } from './history.js';
import { DEADLINE, type Plan } from './plan.js';
import {
  describe,
  eraOf,
  graceMs,
  isComplete,
  isMarker,
  laneOf,
  marginMs,
  owedSince,
  rulesFor,
  type Scene,
  sameBytes,
} from './truth.js';

export function checkStart(scene: Scene, run: Run, manifest: string | undefined) {
  const { history } = scene;
  const payload = JSON.stringify([{ ...run, attempt: undefined }, manifest]);
  const known = history.runs.get(run.runId);
  if (known && known.payload !== payload) throw new Violation('same payload', `${run.runId} changed between attempts`);
  if (known) return;

  const lines = manifest?.split('\n').slice(0, -1);
  const items: (RunFile | RunEvent)[] = lines?.map((line) => JSON.parse(line)) ?? [...run.files, ...(run.events ?? [])];
  if (items.length !== run.fileCount + (run.eventCount ?? 0))
    throw new Violation('whole', `${run.runId} is miscounted`);
  const files = [...items, ...(run.marker ? [run.marker] : [])].map((item) =>
    identify(scene, item, Date.parse(run.firedAt)),
  );
  if (new Set(files.map(({ path }) => path)).size < files.length)
    throw new Violation('once', `${run.runId} has a file twice`);
  const record: RunRecord = { run, payload, files, jobs: new Map() };
  history.runs.set(run.runId, record);
  for (const { change } of files) change.runs.push(run.runId);
  if (run.reason === 'manual' && history.firedByHand) return;
  const faults = definitionsAt(scene, run).map((trigger) => whyEarly(scene, trigger, record));
  if (faults.every(Boolean)) throw new Violation('never early', `${run.runId} ${faults.at(-1)}`);
}

/** The arrival that a run's item stands for. Writes of the same bytes in one second look alike, so any will do. */
function identify(scene: Scene, item: RunFile | RunEvent, firedAt: number) {
  const path = scene.history.paths.get(`${item.input ?? ''}:${'id' in item ? item.id : item.path}`);
  const fits = ({ file }: Change) =>
    'id' in item ||
    (file?.size === item.size &&
      file.etag === item.etag &&
      [file.listedAt, file.announcedAt].includes(Date.parse(item.modifiedAt)));
  const writes = path?.changes.filter(fits) ?? [];
  if (!path || writes.length === 0) throw new Violation('whole', `nobody wrote ${JSON.stringify(item)}`);
  const delivered = path.changes.findLastIndex(({ runs }) => runs.length > 0);
  const isLater = (write: Change) => path.changes.indexOf(write) > delivered;
  const likeliest = [...writes.filter(isLater), ...writes.filter((write) => !isLater(write))];
  const faults = likeliest.map((change) => whyNoArrival(scene, path, change, firedAt));
  const change = likeliest[faults.indexOf(undefined)];
  if (!change) throw faults[0];
  return { path, change };
}

function whyNoArrival(scene: Scene, path: Path, change: Change, firedAt: number): Violation | undefined {
  const { plan, history } = scene;
  const rules = rulesFor(plan, path);
  const era = eraOf(history, path);
  const { size } = change.file!;
  const name = describe(path);
  const index = path.changes.indexOf(change);
  if (!era || size < rules.minSize) return new Violation('only arrivals', `${name} is filtered out`);

  const later = path.changes.slice(index + 1);
  const knownLater = later.findLastIndex(
    ({ heardAt = Infinity, at }) => heardAt < firedAt - plan.skewMs && at > era.readyAt,
  );
  if (knownLater >= 0 && !later.slice(knownLater).some((other) => sameBytes(other, change))) {
    return new Violation('as it last stood', `${name} had been reported changed or gone`);
  }
  const stoodMs = (later.find((other) => !sameBytes(other, change))?.at ?? scene.clock.now()) - change.at;
  if (stoodMs < rules.settleMs - plan.skewMs && !later.some((other) => sameBytes(other, change)))
    return new Violation('never early', `${name} had not settled`);

  const life = path.changes.filter((other) => other.life === change.life && other.file);
  const wasOld = ({ at }: Change) => !rules.includeExisting && at < era.from - marginMs(plan);
  if (wasOld(change)) return new Violation('only arrivals', `${name} was there before the trigger`);
  // Limit: an old file overwritten before the first listing reaches it fires.
  const overwrittenEarly = life.some((other) => !wasOld(other) && other.at < era.listedAt + marginMs(plan));
  // A run that a crash holds up can reach the target after a later one, from a lane of another layout.
  const overtook = (other: Change) =>
    life.indexOf(other) > life.indexOf(change) &&
    other.runs.every((runId) => Date.parse(history.runs.get(runId)!.run.firedAt) + plan.skewMs > firedAt);
  const delivered = life.filter((other) => other.runs.length > 0);
  const before =
    delivered.findLast((other) => !overtook(other)) ?? (overwrittenEarly ? undefined : life.findLast(wasOld));
  const after = delivered.find(overtook);
  const follows = (earlier?: Change, next?: Change) => !earlier || !next || arrivesAgain(plan, path, earlier, next);
  if (change.runs.length === 0 && follows(before, change) && follows(change, after)) return undefined;
  // Limit: a delete and re-upload within a listing's margin can fire twice.
  const deletion = path.changes[path.changes.indexOf(life[0]!) - 1];
  if (deletion && history.looks.some(({ from, to }) => to >= life[0]!.at && from - marginMs(plan) <= deletion.at))
    return undefined;
  return new Violation('once', `${name} is no new arrival beside ${(before ?? after)?.runs[0] ?? 'the old file'}`);
}

/** Whether a write counts though an earlier one of the same life was delivered or old. */
function arrivesAgain(plan: Plan, path: Path, before: Change, change: Change) {
  if (before === change) return false;
  const rules = rulesFor(plan, path);
  const had = before.file!;
  const skipped = path.changes.filter(
    ({ life, file, at }) => life === change.life && file && at >= before.at && at <= change.at,
  );
  if (rules.onOverwrite === 'rewrite') return true;
  if (rules.onOverwrite === 'fire' && skipped.some((other) => !sameBytes(other, change))) return true;
  // Once an unfinished file has arrived again, it waits like any other, and may change while it does.
  return skipped.some(({ file }) => {
    const grew = rules.source.writtenInPlace && (plan.kind === 'ftp' || file!.lineage === had.lineage);
    return file!.size > had.size && (had.size < Math.max(rules.minSize, 1) || grew);
  });
}

/** Those that the dispatcher may have read. */
function definitionsAt({ plan, history }: Scene, run: Run) {
  const firedAt = Date.parse(run.firedAt);
  return history.eras
    .filter(({ from, to }) => from <= firedAt + plan.skewMs && to >= firedAt - graceMs(plan))
    .map(({ trigger }) => trigger);
}

function whyEarly(scene: Scene, trigger: Trigger, { run, files }: RunRecord): string | undefined {
  const { plan, history } = scene;
  const firedAt = Math.min(Date.parse(run.firedAt) + plan.skewMs / 2, scene.clock.now());
  const lane = run.partition.p ?? '';
  if (files.some(({ path }) => laneOf(trigger, path) !== lane)) return 'mixes partitions';
  if (files.length > (trigger.maxFilesPerRun ?? Infinity)) return 'has too many files';
  if (history.pauses.some(({ from, to }) => firedAt > from + graceMs(plan) && firedAt < to)) return 'fired in a pause';
  if (run.reason === 'deadline' || run.reason === 'late') {
    const due = trigger.expect?.onMissing === 'fire' && lane === 'p0' && firedAt + plan.skewMs >= DEADLINE;
    if (!due || run.reason === 'deadline') return due ? undefined : 'came before its deadline';
  } else if (
    !isComplete(
      trigger,
      files.map(({ path }) => path),
    )
  )
    return 'is incomplete';

  const inLane = [...history.paths.values()].filter((path) => laneOf(trigger, path) === lane && eraOf(history, path));
  const marker = files.find(({ path }) => isMarker(path))?.change;
  const left = marker && inLane.find((path) => !isMarker(path) && leftBehind(scene, path, marker));
  if (left) return `went without ${describe(left)}, which was written before its marker`;

  // With no quiet period, a file that changes while a big run is being built may go in it, as it then stands.
  const lastChangeAt = trigger.waitAfterLastChangeMs > 0 ? Math.max(...files.map(({ change }) => change.at)) : 0;
  const oldestAt = Math.min(
    ...(trigger.order ? inLane : files.map(({ path }) => path)).map((path) =>
      waitingSince(path, trigger.order ? undefined : run.runId),
    ),
  );
  if (firedAt + plan.skewMs >= oldestAt + (trigger.maxWaitMs ?? Infinity)) return undefined;
  if (firedAt + plan.skewMs < lastChangeAt + trigger.waitAfterLastChangeMs) return 'did not wait for quiet';
  const calmSince = firedAt - trigger.waitAfterLastChangeMs + plan.skewMs;
  const noisy = inLane.find((path) => {
    const owed = owedSince(scene, path);
    const heard = owed && owed.at > calmSince && (owed.heardAt ?? Infinity) < firedAt - graceMs(plan);
    return heard && plan.kind === 's3' && !leavesAsKnown(path, owed);
  });
  return noisy && `did not wait for quiet after ${describe(noisy)}`;
}

/** Removing a version changes nothing if what shows afterwards is the write that was last reported. */
function leavesAsKnown({ changes }: Path, change: Change) {
  const earlier = changes.slice(0, changes.indexOf(change));
  const written = earlier.findLastIndex(({ file }) => file?.lineage === change.file!.lineage);
  return written >= 0 && earlier.slice(written + 1).every(({ heardAt = Infinity }) => heardAt > change.at);
}

/** No earlier than its first write after the one that the run before was given. */
function waitingSince({ changes }: Path, runId: string | undefined) {
  const own = changes.findIndex(({ runs }) => runId !== undefined && runs.includes(runId));
  return changes[changes.slice(0, Math.max(own, 0)).findLastIndex(({ runs }) => runs.length > 0) + 1]!.at;
}

function leftBehind(scene: Scene, path: Path, marker: Change) {
  const owed = owedSince(scene, path);
  const reportedLate = path.changes.some(({ file, heardAt = 0 }) => !file && heardAt > marker.at);
  const { readyAt } = eraOf(scene.history, path)!;
  // Limit: an upload in parts that began before the trigger looks old to a listing until its event is handled.
  const lookedOld = owed?.file && owed.file.listedAt < readyAt && (owed.heardAt ?? Infinity) > marker.at;
  return owed !== undefined && owed.at < marker.at && !reportedLate && !lookedOld && readyAt < marker.at;
}

/** As the target is about to begin a job. */
export function checkJob(scene: Scene, record: RunRecord, attempt: number) {
  const { plan, history, clock } = scene;
  const { runId, partition, reason } = record.run;
  const { retry, maxConcurrentRuns = Infinity } = plan.trigger;
  const others = [...history.runs.values()].filter((other) => other !== record);
  const active = others.filter(({ jobs }) => [...jobs.values()].some(({ endsAt }) => endsAt > clock.now()));
  if (plan.reportsOutcome && active.length >= maxConcurrentRuns) {
    throw new Violation('concurrency', `${runId} started beside ${active.map(({ run }) => run.runId)}`);
  }
  const previous = [...record.jobs.values()].at(-1);
  if (attempt !== record.jobs.size + 1 || attempt > (retry?.attempts ?? 1) || (previous && !previous.fails)) {
    throw new Violation('once', `${runId} got a job that no failure called for`);
  }
  if (previous && clock.now() + plan.skewMs < previous.endsAt + retry!.delayMs * 2 ** (attempt - 2)) {
    throw new Violation('never early', `${runId} was retried too soon`);
  }
  if (previous || reason === 'manual') return;
  const cooldownMs = Math.min(...definitionsAt(scene, record.run).map((trigger) => trigger.minTimeBetweenTriggersMs));
  const tooClose = others.find(({ run, jobs }) => {
    const [first] = jobs.values();
    const earlier = first && run.partition.p === partition.p && run.firedAt < record.run.firedAt;
    return earlier && clock.now() + plan.skewMs < first.startedAt + cooldownMs;
  });
  if (tooClose) throw new Violation('never early', `${runId} started in the cooldown of ${tooClose.run.runId}`);
}

export function checkRemoval({ plan, history, clock }: Scene, input: string, name: string) {
  const path = history.paths.get(`${input}:${name}`)!;
  if (isMarker(path) && plan.trigger.inputs[0]!.removeMarker) return;
  const current = path.changes.at(-1)!;
  const jobs = path.changes
    .filter((change) => sameBytes(change, current))
    .flatMap(({ runs }) => runs.flatMap((runId) => [...history.runs.get(runId)!.jobs.values()]));
  if (plan.trigger.afterRun && jobs.some(({ fails, endsAt }) => !fails && endsAt <= clock.now())) return;
  throw new Violation('left alone', `${describe(path)} was removed, though no job had succeeded with this version`);
}
