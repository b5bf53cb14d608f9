import { expect, onTestFinished, test, vi } from 'vitest';
import { NO_HOST } from '../../lib/ops/site.js';
import { why as whyAll } from '../../lib/ops/why.js';
import { openSource } from '../../lib/sources/index.js';
import { testConfig } from '../../lib/testing/index.js';
import { S3Server } from '../support/s3-server.js';
import { ORDERS, operate, siteOf } from './site.js';

test.each([`${ORDERS}eu/a b+%.csv`, 'orders/eu/a b+%.csv', 'eu/a b+%.csv'])('finds the run of %s', async (typed) => {
  const { bed, why, land } = await operate();
  for (const path of ['first.csv', 'eu/a b+%.csv', 'last.csv']) await land(path);
  expect(await why(typed)).toMatchObject({ verdict: 'delivered', run: { runId: bed.runs[1]!.runId } });
});

test('finds each file in a backlog of runs, and a re-upload in its later run', async () => {
  const { bed, why, land } = await operate({ maxFilesPerRun: 2 });
  bed.setJob({ takes: '10s' });
  await land(...'abcdefg');
  await bed.advance('1m');
  bed.delete('a');
  await bed.advance('1s');
  await land('a');
  for (const path of 'abcdefg') {
    expect((await why(path)).run?.runId).toBe(bed.runs.findLast(({ paths }) => paths.includes(path))!.runId);
  }
});

test.each([1, -1])("finds a file in a big run, where the files' own times go by %i ms", async (stepMs) => {
  const { bed, why } = await operate({ waitAfterLastChange: '1m' });
  for (let n = 0; n < 20_000; n++) {
    const event = bed.bucket().put(`orders/${n}`);
    bed.host.deliver({ ...event, change: { size: 1024, modifiedAt: event.at + 60_000 + n * stepMs } });
  }
  await bed.advance('2m');
  for (const path of ['0', '7000', '19999']) {
    expect(await why(path)).toMatchObject({ verdict: 'delivered', run: { runId: bed.runs[0]!.runId } });
  }
});

test('finds the run of a marker, of an event, and of a file that afterRun took away', async () => {
  const { bed, why, land } = await operate({ marker: 'READY', afterRun: 'delete' });
  await land('a.csv', 'READY');
  await bed.advance('1m');
  const run = { runId: bed.runs[0]!.runId };
  expect(await why('READY')).toMatchObject({ verdict: 'delivered', run });
  expect(await why('a.csv')).toMatchObject({ run, exists: false, notes: [expect.stringMatching(/^Deleted or moved/)] });

  const events = await operate({ source: 'event://loaded' });
  await events.bed.emit('loaded', { id: 'e1' });
  await events.bed.advance('1s');
  expect((await events.why('event://loaded/e1')).verdict).toBe('delivered');
});

test('tells old, small, deleted, ignored, temporary and absent files apart', async () => {
  const options = { minSize: 100, ignore: 'logs/', waitAfterLastChange: '1h' };
  const { bed, why, land } = await operate(options, { existing: ['old.csv'] });
  bed.put('small.csv', { size: 5 });
  await land('gone.csv', 'logs/x', 'a.part');
  bed.delete('gone.csv');
  await bed.advance('1s');
  expect((await why('old.csv')).summary).toContain('it was there before the trigger');
  expect((await why('small.csv')).summary).toBe('Too small: it has 5 B, and arrives once it reaches 100 B (minSize).');
  expect((await why('gone.csv')).verdict).toBe('deleted');
  expect((await why('logs/x')).filter).toEqual({ by: 'ignore', rule: 'logs/' });
  expect((await why('a.part')).filter).toEqual({ by: 'temporary', rule: '*.part' });
  expect(await why(`${ORDERS}none.csv`)).toMatchObject({ verdict: 'absent', exists: false });
  expect((await why('none.csv')).verdict).toBe('absent');
});

test('under polling, says when a file will be seen, and that one has changed since', async () => {
  const { bed, why } = await operate({ detect: 'poll' });
  bed.put('a.csv');
  expect((await why('a.csv')).summary).toMatch(/the source is polled, and the next listing is at 00:0/);
  await bed.advance('2m');
  bed.put('a.csv');
  expect((await why('a.csv')).notes.join()).toContain('overwritten since Landfall last looked');
});

test('answers from the ledger when the source is out of reach', async () => {
  const { bed, why, land } = await operate();
  await land('a.csv');
  bed.bucket().failure = new Error('Access denied');
  expect(await why('a.csv')).toMatchObject({ verdict: 'delivered', exists: undefined });
  expect((await why('b.csv')).notes.join()).toContain('Access denied');
});

test('answers for each trigger that watches a file, or names the nearest', async () => {
  const bed = await testConfig({
    triggers: {
      all: { source: ORDERS },
      json: { source: ORDERS, match: '*.json' },
      prices: { source: 's3://landing/prices/' },
      inbox: { source: '/srv/in box' },
    },
  });
  bed.put(`${ORDERS}a.csv`);
  bed.put('a#1.csv', { trigger: 'inbox' });
  await bed.advance('10s');
  const ask = (typed: string) => whyAll(siteOf(bed), typed);
  expect(await ask(`${ORDERS}a.csv`)).toMatchObject([
    { trigger: 'all', verdict: 'delivered' },
    { trigger: 'json', verdict: 'filtered' },
  ]);
  for (const typed of ['/srv/in box/a#1.csv', 'file:///srv/in%20box/a%231.csv']) {
    expect(await ask(typed)).toMatchObject([{ trigger: 'inbox', verdict: 'delivered' }]);
  }
  expect(await ask('s3://landing/price/a.csv')).toMatchObject([{ exists: false, nearest: { trigger: 'prices' } }]);
  expect(await ask('s3://landng/prices/a.csv')).toMatchObject([
    { verdict: 'unwatched', nearest: { trigger: 'prices' } },
  ]);
  await expect(ask('')).rejects.toThrow('Name a file');
});

test("reads the bucket's rules when a file's event has not come", async () => {
  const s3 = await S3Server.start();
  onTestFinished(() => s3.stop());
  for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value);
  s3.bucket('landing').put('orders/a.csv');
  s3.intercept = ({ query }) =>
    query.has('notification') ? { status: 200, body: '<NotificationConfiguration/>' } : undefined;
  const { site, ports } = await operate();
  const source: typeof ports.source = (spec) => openSource(spec, { secret: async () => '' });
  const [answer] = await whyAll({ ...site, ports: { ...ports, source } }, 'orders/a.csv');
  expect(answer!.notes[0]).toContain('The bucket sends no events for this folder');
});

test('blames a stopped host, and not the notification rules', async () => {
  const { bed, site } = await operate();
  bed.stop();
  bed.put('a.csv');
  expect(await whyAll({ ...site, hostIsRunning: () => false }, 'a.csv')).toMatchObject([
    { summary: 'Not seen yet: it exists, but no host is running.', notes: [NO_HOST] },
  ]);
});

test('sends no one to look for the notification rule of a local folder', async () => {
  const { bed, why } = await operate({ source: '/srv/inbox/' });
  bed.put('a.csv', { event: 'lost' });
  expect(await why('a.csv')).toMatchObject({ verdict: 'unseen', notes: [] });
});

test("doesn't call a mistyped name skipped, or a folder missing", async () => {
  const { why, land } = await operate({ match: '**/*.csv' });
  await land('dt=04/a.csv');
  expect((await why('dt=04/a.cvs')).summary).toMatch(/^There is no such file, and it would be skipped/);
  for (const folder of [ORDERS, ORDERS.slice(0, -1), `${ORDERS}dt=04`, 'dt=04', 'dt=05/']) {
    await expect(why(folder)).rejects.toThrow(`${folder} is a folder`);
  }
  expect((await why('dt=0')).verdict).toBe('filtered');
});

test('remembers the run of a file that is gone, once the filters no longer take it', async () => {
  const { bed, why, land } = await operate({ afterRun: 'delete' });
  await land('a.csv');
  await bed.advance('1m');
  await bed.redeploy({ source: ORDERS, match: '*.json' });
  expect(await why('a.csv')).toMatchObject({ verdict: 'delivered', run: { runId: bed.runs[0]!.runId } });
});
