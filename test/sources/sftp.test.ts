// Against the client library's own server, which shows each password that it is sent.
import { createHmac, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import ssh2 from 'ssh2';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LoginRefused } from '../../lib/engine/index.js';
import { fingerprintOf, knownFingerprints } from '../../lib/sources/sftp/host-keys.js';
import { opened, pathsIn } from './harness.js';
import { secret } from './places.js';

const key = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
const publicKey = (ssh2.utils.parseKey(key) as ssh2.ParsedKey).getPublicSSH();
const hostKey = fingerprintOf(publicKey);

async function server(methods: ssh2.AuthenticationType[], serve = (_: ssh2.SFTPWrapper) => {}) {
  const tried: string[] = [];
  const ssh = new ssh2.Server({ hostKeys: [key] }, (client) => {
    client.on('error', () => {});
    client.on('authentication', (login) => {
      const judge = (password: string) => {
        tried.push(password);
        password === 'right' ? login.accept() : login.reject(methods);
      };
      if (login.method === 'password') judge(login.password);
      else if (login.method === 'keyboard-interactive') login.prompt('Password:', ([password]) => judge(password));
      else login.reject(methods);
    });
    client.on('session', (accept) =>
      accept().on('sftp', (acceptSftp) => {
        const sftp = acceptSftp();
        sftp.on('REALPATH', (id) => sftp.name(id, [{ filename: '/', longname: '/', attrs: {} as ssh2.Attributes }]));
        serve(sftp);
      }),
    );
  }).listen(0, '127.0.0.1');
  await once(ssh, 'listening');
  onTestFinished(() => void ssh.close());
  return { tried, url: `sftp://drop@127.0.0.1:${(ssh.address() as AddressInfo).port}/in/` };
}

test.for(['password', 'keyboard-interactive'] as const)('logs in by %s', async (method) => {
  const { url } = await server([method]);
  const source = await opened({ url, hostKey, password: secret('right') });
  expect(await source.check!()).toEqual([{ level: 'ok', message: expect.stringContaining(hostKey) }]);
});

test('a wrong password is sent once, though the server takes it in two ways', async () => {
  const { url, tried } = await server(['password', 'keyboard-interactive']);
  const source = await opened({ url, hostKey, password: secret('wrong') });
  await expect(source.check!()).rejects.toBeInstanceOf(LoginRefused);
  await expect(source.stat(['a'])).rejects.toBeInstanceOf(LoginRefused);
  expect(tried).toEqual(['wrong']);
});

test('no password goes to a server with another host key', async () => {
  const { url, tried } = await server(['password']);
  const source = await opened({ url, hostKey: `SHA256:${'A'.repeat(43)}`, password: secret('right') });
  await expect(source.check!()).rejects.toThrow(`shows the host key ${hostKey}, not the trusted SHA256:AAA`);
  expect(tried).toEqual([]);
});

describe('a long folder, whose batches are asked for several at a time', () => {
  const { OK, EOF, FAILURE } = ssh2.utils.sftp.STATUS_CODE;
  const BATCHES = 10;

  /** Each batch holds one name. The last is answered only after the end has been, and all past the end fail. */
  async function list({ lastFails }: { lastFails: boolean }) {
    const { url } = await server(['password'], (sftp) => {
      const send = (id: number, batch: number) =>
        sftp.name(id, [{ filename: `${batch}`, longname: '', attrs: { mode: 0o100644 } as ssh2.Attributes }]);
      const ids: number[] = [];
      sftp.on('OPENDIR', (id) => sftp.handle(id, Buffer.of(1))).on('CLOSE', (id) => sftp.status(id, OK));
      sftp.on('READDIR', (id) => {
        const [batch, last] = [ids.push(id) - 1, ids[BATCHES - 1]!];
        if (batch < BATCHES - 1) send(id, batch);
        if (batch >= BATCHES) sftp.status(id, batch === BATCHES ? EOF : FAILURE);
        if (batch === BATCHES) setTimeout(() => (lastFails ? sftp.status(last, FAILURE) : send(last, BATCHES - 1)), 20);
      });
    });
    return pathsIn(await opened({ url, hostKey, password: secret('right') }));
  }

  test('is whole, in whatever order they are answered', async () => {
    expect(await list({ lastFails: false })).toEqual([...'0123456789']);
  });

  test('is an error if one fails, even after the end is known', async () => {
    await expect(list({ lastFails: true })).rejects.toThrow('Could not list /in');
  });
});

const entry = `ecdsa-sha2-nistp256 ${publicKey.toString('base64')}`;
const hashed = `|1|${btoa('salt')}|${createHmac('sha1', 'salt').update('[a.example]:2222').digest('base64')}`;

test.for([
  [`\ufeff# comment\r\nother,a.example ${entry} note\r\n`, 'a.example', true],
  [`${hashed} ${entry}`, '[a.example]:2222', true],
  [`[a.example]:2222 ${entry}`, '[a.example]:2222', true],
  [`*.example ${entry}`, 'a.example', true],
  [`a.example ${entry}`, '[a.example]:2222', false],
  [`*.example,!a.example ${entry}`, 'a.example', false],
  [`a.example ${entry}\n@revoked * ${entry}`, 'a.example', false],
  [`@cert-authority a.example ${entry}`, 'a.example', false],
] as const)('known_hosts, case %#', ([text, name, trusted]) => {
  expect(knownFingerprints(text, name)).toEqual(trusted ? [hostKey] : []);
});
