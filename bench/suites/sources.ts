import { mkdirSync, writeFileSync } from 'node:fs';
import { startPyftpdlib, startVsftpd } from '../../test/support/servers/ftp.js';
import { startSftp } from '../../test/support/servers/sftp.js';
import { contend, count, inTempDir, inTurns, type Result, type SuiteOptions } from '../harness.js';

const FILES_A_SMALL_FOLDER = 200;

const password = { env: 'PASSWORD' };

const servers = [
  { name: 'vsftpd (LIST)', library: 'basic-ftp', start: () => startVsftpd() },
  { name: 'pyftpdlib (MLSD)', library: 'basic-ftp', start: () => startPyftpdlib() },
  { name: 'OpenSSH', library: 'ssh2', start: startSftp },
];

export default async function ({ scale }: SuiteOptions): Promise<Result[]> {
  const files = 100_000 * scale;
  const results: Result[] = [];
  for (const { name, library, start } of servers) {
    const server: Awaited<ReturnType<typeof start>> & { password?: string; hostKey?: string } = await start();
    try {
      for (const folders of [1, Math.ceil(files / FILES_A_SMALL_FOLDER)]) {
        const root = `in-${folders}/`;
        for (let n = 0; n < folders; n++) mkdirSync(`${server.dir}/${root}day-${n}`, { recursive: true });
        for (let n = 0; n < files; n++) writeFileSync(`${server.dir}/${root}day-${n % folders}/orders-${n}.csv`, '');
        const url = new URL(server.url + root);
        const env = { PASSWORD: server.password ?? 'guest' };
        const source = { url: url.href, password, hostKey: server.hostKey };
        const place = { port: server.port, folder: url.pathname, user: url.username || 'anonymous' };
        const [ours, bare] = await inTempDir(async (stateDir) => {
          const pass = () => contend('watch', { source, stateDir, files }, env);
          await pass();
          return inTurns([pass, () => contend('list-remote', { library, files, ...place }, env)]);
        });
        results.push({
          work: `${name}, ${count(files)} unchanged files in ${folders > 1 ? `${count(folders)} folders` : 'one folder'}`,
          unit: 's',
          landfall: ours.ms / 1000,
          peers: [{ name: `A bare ${library} listing`, value: bare.ms / 1000, goal: 1 / 1.25 }],
        });
      }
    } finally {
      await server.stop();
    }
  }
  return results;
}
