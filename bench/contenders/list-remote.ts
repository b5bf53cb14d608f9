// Each source's client library, listing a tree with nothing around it.
import assert from 'node:assert';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { given, measure } from './measure.js';

const { library, port, folder, user, files } = given<{
  library: keyof typeof clients;
  port: number;
  folder: string;
  user: string;
  files: number;
}>();
const login = { host: '127.0.0.1', port, password: process.env.PASSWORD };

type List = (folder: string) => Promise<{ name: string; isDirectory: boolean }[]>;

async function countFiles(list: List, folder: string): Promise<number> {
  let count = 0;
  for (const { name, isDirectory } of await list(folder)) {
    count += isDirectory ? await countFiles(list, `${folder}${name}/`) : 1;
  }
  return count;
}

// Landfall loads its library on first use, so here too the import is part of the time.
const clients = {
  async 'basic-ftp'() {
    const client = new (await import('basic-ftp')).Client();
    await client.access({ ...login, user });
    return countFiles((each) => client.list(each), folder).finally(() => client.close());
  },
  async ssh2() {
    const client = new (await import('ssh2')).default.Client();
    await once(client.connect({ ...login, username: user }).setNoDelay(true), 'ready');
    const sftp = await promisify(client.sftp).call(client);
    const list: List = async (each) =>
      (await promisify(sftp.readdir).call(sftp, each)).map(({ filename, attrs }) => ({
        name: filename,
        isDirectory: attrs.isDirectory(),
      }));
    return countFiles(list, folder).finally(() => client.end());
  },
};

let seen = 0;
await measure(
  async () => {
    seen = await clients[library]();
  },
  () => assert.equal(seen, files),
);
