import { laneOf } from '../../lib/core/lane.js';
import { MINUTE, SECOND } from '../../lib/core/time.js';
import { fireLanes, readIncidents } from '../../lib/engine/index.js';
import { Dice } from './dice.js';
import { Violation } from './history.js';
import { checkPrompt, owedLanes, unfinished } from './liveness.js';
import { makePlan, START, WORK_MS } from './plan.js';
import { checkRemoval, checkStart } from './safety.js';
import { scheduleWork } from './workload.js';
import { World } from './world.js';

/** Once faults stop and the last event has come: time for the longest back-off, a listing and a lane's backstop. */
const SETTLE_MS = 20 * MINUTE;

export interface Failure {
  seed: number;
  promise: string;
  message: string;
}

/** Plays one seed, and answers with the first promise that it breaks. */
export async function simulate(seed: number, log?: (line: string) => void): Promise<Failure | undefined> {
  const dice = new Dice(seed);
  const plan = makePlan(dice);
  log?.(JSON.stringify(plan));
  const world: World = new World(
    plan,
    dice,
    { onStart: (...start) => checkStart(world, ...start), onRemove: (...file) => checkRemoval(world, ...file) },
    log && ((text) => log(`${((world.clock.now() - START) / SECOND).toFixed(3)} ${text}`)),
  );
  try {
    await play(world);
    return undefined;
  } catch (error) {
    const when = `${((world.clock.now() - START) / SECOND).toFixed(0)} s`;
    const promise = error instanceof Violation ? error.promise : 'no fault in the simulator';
    const what = error instanceof Violation ? error.message : (error as Error).stack;
    return {
      seed,
      promise,
      message: `Seed ${seed} fails by ${when}. ${what}\n  Replay it: npm run simulate -- --seed ${seed}`,
    };
  }
}

async function play(world: World) {
  const { clock, plan, history } = world;
  const pass = async (ms: number) => {
    for (const end = clock.now() + ms; clock.now() < end; ) {
      await clock.runUntil(clock.now() + (plan.weather === 'storm' ? ms : 2 * SECOND));
      if (world.violation) throw world.violation;
      if (plan.weather !== 'storm' && !history.firedByHand) checkPrompt(world);
    }
  };
  const settle = async () => {
    for (const end = clock.now() + SETTLE_MS; ; await pass(30 * SECOND)) {
      const left = unfinished(world, await readIncidents(world.store, undefined, clock.now()));
      if (!left) return;
      if (clock.now() >= end) throw left;
    }
  };

  scheduleWork(world);
  await clock.runUntil(START);
  await pass(WORK_MS + 30 * SECOND);
  world.healed = true;
  while (world.ingesters.unacknowledged + world.operator.unacknowledged > 0) await pass(30 * SECOND);
  await settle();
  // A listing more, in which whatever would fire a second time does.
  const { pollIntervalMs, reconcileIntervalMs } = plan.trigger.inputs[0]!;
  await pass((plan.polled ? pollIntervalMs : Number(reconcileIntervalMs)) + 40 * SECOND);
  await settle();

  // An incomplete set rightly waits, so only firing it by hand shows that its files were kept.
  const { trigger } = history.eras.at(-1)!;
  for (let rounds = 0; owedLanes(world).size > 0 && rounds < 20; rounds++) {
    history.firedByHand = true;
    for (const [p] of owedLanes(world)) {
      world.operator.send(
        (ports) => fireLanes(ports, [laneOf(trigger, p ? { p } : {})], { evenEmpty: true }),
        clock.now(),
      );
    }
    await pass(MINUTE);
  }
  await settle();
}
