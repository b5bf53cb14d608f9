// What a newcomer gets wrong: each gets one line with the fix, and the right exit code.
import { afterAll, test } from 'vitest';
import { landfall } from '../support/cli.js';
import { S3Server } from '../support/s3-server.js';

const s3 = await S3Server.start();
afterAll(() => s3.stop());

const noProfile = {
  ...s3.env,
  AWS_PROFILE: undefined,
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
};
const noCredentials = { ...noProfile, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
const noRegion = { ...noProfile, AWS_REGION: undefined, AWS_DEFAULT_REGION: undefined };

test.concurrent.for<[string, number, RegExp, Record<string, string | undefined>?]>([
  ['wach', 2, /Did you mean watch/],
  ['watch', 2, /no landfall.config.ts.*landfall init/],
  ['watch . --mach x', 2, /Did you mean --match/],
  ['watch . --wait-after-last-change 5', 2, /--wait-after-last-change is '5', but .* '5s'/],
  ['watch . --endpoint http://127.0.0.1:9', 2, /another kind of source/],
  ['watch . python load.py', 2, /Put -- before the command/],
  ['watch . --state state', 2, /holds the state folder/],
  ['watch .\\inbox', 2, /Windows path/],
  ['watch .\r', 2, /LF line ends/],
  ['watch ./inbx', 1, /inbx does not exist/],
  ['watch s3://b/in/', 1, /credentials/i, noCredentials],
  ['wait s3://b/in/ --endpoint http://127.0.0.1:9 --timeout 0', 1, /127\.0\.0\.1:9.*Start the server/],
  ['wait . --wait-after-last-change 5s --timeout 0', 2, /can't pass within --timeout 0.*--before '5s ago'/],
  ['wait . --folder --min-files 2', 2, /can't go with --min-files/],
  ['emit done --stack Landfall', 2, /AWS_REGION/, noRegion],
  ['emit done --data {rows:1}', 2, /must be JSON/],
])('landfall %j', async ([line, code, sentence, env], { expect }) => {
  const result = await landfall(line.split(' '), { env });
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^landfall: [^\n]+\n$/) });
  expect(result.stderr).toMatch(sentence);
});

test.concurrent.for<[string, number, RegExp]>([
  ['status --json', 2, /no Landfall state/],
  ['status --json --stat x', 2, /^unknown option/],
  ['watch ./inbx --json', 1, /inbx does not exist/],
])('landfall %j fails in JSON', async ([line, code, sentence], { expect }) => {
  const result = await landfall(line.split(' '));
  expect(result).toMatchObject({ code, stdout: '' });
  const last = JSON.parse(result.stderr.trimEnd().split('\n').at(-1)!);
  expect(last).toMatchObject({ type: 'error', message: expect.stringMatching(sentence) });
});

test("a job's own --json leaves Landfall's failures in words", async ({ expect }) => {
  expect((await landfall(['watch', './inbx', '--', 'job', '--json'])).stderr).toMatch(/^landfall: /);
});
