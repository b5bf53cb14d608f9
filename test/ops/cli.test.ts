// The built command line, beside a running local host.
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, landfall, startLandfall, tempDir } from '../support/cli.js';

test('reads and steers a running host', async () => {
  const cwd = tempDir();
  const put = (name: string) => writeFileSync(join(cwd, 'inbox', name), 'x');
  const run = (...args: string[]) => landfall(args, { cwd });
  const json = async (...args: string[]) => JSON.parse((await run(...args, '--json')).stdout);
  mkdirSync(join(cwd, 'inbox'));
  put('old.csv');
  const host = startLandfall(['watch', 'inbox', '--match', '*.csv', '--settle', '100ms'], { cwd });
  const delivered = (...paths: string[]) =>
    eventually(() => expect(host.lines().flatMap(({ files }) => files.map(({ path }: any) => path))).toEqual(paths));
  await host.until(/watching/i);

  expect(await json('pause', 'watch')).toEqual({ trigger: 'watch', paused: true });
  put('a\u001b[2J.csv');
  await eventually(async () => expect((await run('status')).stdout).toContain('1 file waiting; paused'));
  expect((await run('backfill', '--prefix', 'a', '--redeliver')).stderr).toMatch(/Backfilled 0 files into watch\.\n$/);
  await run('fire');
  await delivered('a\u001b[2J.csv');
  await run('resume');

  const [{ runId }] = host.lines();
  const [why, files, dryRun] = await Promise.all([
    run('why', 'inbox/a\u001b[2J.csv'),
    run('runs', runId, '--files'),
    run('backfill', '--prefix', 'old', '--dry-run'),
  ]);
  expect(why.stdout).toContain(`in run ${runId}`);
  expect(why.stdout + files.stdout).not.toContain('\u001b');
  expect(dryRun.stdout).toMatch(/^file:.*\/inbox\/old\.csv\n$/);

  expect(await json('backfill', '--prefix', 'old')).toMatchObject({ files: 1 });
  await delivered('a\u001b[2J.csv', 'old.csv');
  expect(await json('replay', runId)).toMatchObject({ replayOf: runId });
  await delivered('a\u001b[2J.csv', 'old.csv', 'a\u001b[2J.csv');

  const ui = startLandfall(['ui'], { cwd });
  await ui.until(/#key=.*\n/);
  expect(await (await fetch(ui.stdout.trim())).text()).toContain('<title>Landfall</title>');
  expect(await ui.stop()).toBe(0);

  await host.stop();
  const [runs, status, mistake] = await Promise.all([json('runs'), run('status'), run('pause', 'wacth')]);
  expect(runs.map(({ reason }: any) => reason).sort()).toEqual(['arrival', 'manual', 'replay']);
  expect(status.stdout).toContain('No host is running');
  expect(mistake).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean watch?') });
});

test("simulates quiet periods on a folder's times", async () => {
  const cwd = tempDir();
  for (const second of [0, 20, 40, 600]) {
    writeFileSync(join(cwd, `${second}.csv`), 'x');
    utimesSync(join(cwd, `${second}.csv`), 1.7e9 + second, 1.7e9 + second);
  }
  const { stdout } = await landfall(['simulate', cwd, '--compare', '10s,1m']);
  expect(stdout).toMatch(/^10s +4 +1 +10s +10s\n1m +2 +3 +1m40s +1m40s$/m);
});
