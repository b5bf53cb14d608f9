import ssh2, { type AnyAuthMethod, type AuthHandlerMiddleware, type ServerHostKeyAlgorithm } from 'ssh2';
import type { SftpSettings } from '../config/sources/sftp.js';
import type { SourceSpec } from '../core/trigger.js';
import type { AdapterContext } from '../engine/ports.js';
import { LoginRefused, type Source } from '../engine/source.js';
import { explained, FileServerSource } from './file-server.js';
import { wasDropped } from './session.js';
import { fingerprintOf, trustedFingerprints } from './sftp/host-keys.js';
import { SftpLink } from './sftp/link.js';
import { SftpServer } from './sftp/server.js';

/** A server has a key of each kind and shows one, which need not be the one that is pinned. */
const KEY_KINDS: ServerHostKeyAlgorithm[][] = [
  ['ssh-ed25519'],
  ['ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp521'],
  ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa'],
];

const FOLDERS_AT_ONCE = 8;

export function open(spec: SourceSpec, context: AdapterContext): Source {
  return new FileServerSource(spec, { connect: () => connect(spec, context), isPassing: wasDropped }, FOLDERS_AT_ONCE);
}

async function connect(spec: SourceSpec, context: AdapterContext): Promise<SftpServer> {
  const settings = spec.settings as SftpSettings;
  const { host, port, user, timeoutMs } = settings;
  const [logins, trusted] = await Promise.all([loginsFor(settings, context), trustedFingerprints(settings)]);
  const shown: string[] = [];
  const hostVerifier = (key: Buffer): boolean => {
    shown.push(fingerprintOf(key));
    return trusted.includes(fingerprintOf(key));
  };
  for (let kinds = KEY_KINDS; ; kinds = kinds.slice(1)) {
    const link = new SftpLink(timeoutMs);
    try {
      const algorithms = { serverHostKey: kinds.flat() };
      await link.open({ host, port, username: user, algorithms, hostVerifier, authHandler: inTurn(logins) });
      return await SftpServer.over(link, shown.at(-1) ?? '');
    } catch (error) {
      link.close();
      const { level } = error as { level?: string };
      if (level === 'client-authentication') {
        throw new LoginRefused(`${spec.container} refused the login. Check the user name, and the password or key.`);
      }
      if (level !== 'handshake' || shown.length === 0) throw explained(error, `connect to ${spec.container}`);
      if (trusted.length === 0 || kinds.length === 1) throw untrusted(spec.container, shown[0], trusted);
    }
  }
}

function untrusted(container: string, shown: string | undefined, trusted: string[]): Error {
  const problem = trusted.length === 0 ? 'which is not known here' : `not the trusted ${trusted.join(' or ')}`;
  const fix = `If the server's owner confirms it, pin it with hostKey: '${shown}'.`;
  return new Error(`${container} shows the host key ${shown}, ${problem}. ${fix}`);
}

/** Each login is a list of ways to give one secret, of which only one is tried: every failure counts to a lock-out. */
async function loginsFor(settings: SftpSettings, context: AdapterContext): Promise<AnyAuthMethod[][]> {
  const username = settings.user;
  const logins: AnyAuthMethod[][] = [];
  if (settings.privateKey) {
    const passphrase = settings.passphrase && (await context.secret(settings.passphrase));
    const key = ssh2.utils.parseKey((await context.secret(settings.privateKey)).trim(), passphrase);
    if (key instanceof Error || !key.isPrivateKey()) {
      const why = key instanceof Error ? key.message : 'it is a public key';
      throw new Error(`"privateKey" can't be used (${why}). It takes the text of an OpenSSH or PEM private key.`);
    }
    logins.push([{ type: 'publickey', username, key }]);
  }
  if (settings.password) {
    const password = await context.secret(settings.password);
    logins.push([
      { type: 'password', username, password },
      {
        type: 'keyboard-interactive',
        username,
        prompt: (_name, _text, _language, prompts, answer) => answer(prompts.map(() => password)),
      },
    ]);
  }
  return logins;
}

/** Asks the server what it takes, then offers each login once. Some servers want a key and then a password. */
function inTurn(logins: AnyAuthMethod[][]): AuthHandlerMiddleware {
  const untried = new Set(logins);
  return (accepted, _partlyDone, next) => {
    if (!accepted) return next('none');
    for (const ways of untried) {
      const way = ways.find(({ type }) => accepted.includes(type));
      if (way && untried.delete(ways)) return next(way);
    }
    // The typings leave out `false`, which is how the client is told to give up.
    return next(false as never);
  };
}
