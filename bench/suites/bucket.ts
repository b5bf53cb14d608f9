import { packagePath } from '../../lib/package-path.js';
import { awsEnv } from '../../test/support/emulator.js';
import { contend, count, inTempDir, inTurns, type Result, run, type SuiteOptions, withServer } from '../harness.js';

async function airflowSeconds(endpoint: string, files: number, home: string) {
  await run(packagePath('test/support/airflow/install.sh'), ['3', 'apache-airflow-providers-amazon']);
  const args = [packagePath('bench/contenders/list-airflow.py'), JSON.stringify({ files })];
  const env = { ...process.env, ...awsEnv(endpoint), AWS_DEFAULT_REGION: 'us-east-1', AIRFLOW_HOME: home };
  const { stdout } = await run(packagePath('.cache/airflow-3/bin/python'), args, { env });
  return JSON.parse(stdout.trimEnd().split('\n').at(-1)!).ms / 1000;
}

export default function ({ scale }: SuiteOptions): Promise<Result[]> {
  const files = 1_000_000 * scale;
  const work = `A pass over ${count(files)} unchanged objects`;
  return inTempDir(async (dir) => {
    const pass = (endpoint: string) =>
      contend('watch', { source: { url: 's3://landing/in/', endpoint }, stateDir: `${dir}/state`, files });
    const listBare = (endpoint: string) => contend('list-sdk', { endpoint, files });
    let port: number | undefined;
    const fast = await withServer(
      'bucket-server',
      { objects: files, delayMs: 0 },
      async (endpoint): Promise<Result[]> => {
        port = Number(new URL(endpoint).port);
        const first = await pass(endpoint);
        const [again, bare] = await inTurns([() => pass(endpoint), () => listBare(endpoint)]);
        const peers = [
          { name: "Airflow's S3Hook", value: await airflowSeconds(endpoint, files, dir), goal: 2 },
          { name: 'A bare SDK listing', value: bare.ms / 1000, goal: 1 / 1.25 },
        ];
        return [
          { work, unit: 's', landfall: again.ms / 1000, peers },
          { work: `${work}: memory`, unit: 'MB', landfall: again.peakMb, goal: 200 },
          { work: 'The first listing of them', unit: 's', landfall: first.ms / 1000 },
          { work: 'The first listing of them: memory', unit: 'MB', landfall: first.peakMb, goal: 200 },
        ];
      },
    );
    // On the same port, since another endpoint would be another source.
    const slow = await withServer('bucket-server', { objects: files, delayMs: 30, port }, async (endpoint) => ({
      work: 'The same pass with 30 ms added to each request',
      unit: 's',
      landfall: (await pass(endpoint)).ms / 1000,
      peers: [{ name: 'A sequential SDK listing', value: (await listBare(endpoint)).ms / 1000, goal: 4 }],
    }));
    return [...fast, slow];
  });
}
