import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { messageOf, UsageError } from '../core/errors.js';
import { packagePath } from '../package-path.js';
import { commands } from './commands.js';
import { EXIT } from './exit-codes.js';
import { say, sayJson } from './output.js';

type Complain = (message: string) => void;

/** Runs one command, and ends the process. */
export async function main(args: string[]): Promise<never> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const complain = complainerFor(args);
  process.on('uncaughtException', (error) => process.exit(reportFailure(error, complain)));
  // The reader has gone, as `head` does.
  process.stdout.on('error', () => process.exit(EXIT.failed));
  try {
    if (args.at(-1)?.endsWith('\r')) {
      throw new UsageError('This command ends in a carriage return. Save its script with LF line ends, not CRLF.');
    }
    await (await programFor(args, complain)).parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = reportFailure(error, complain);
  }
  // Clients keep their connections open, so the process is ended for them, once its output is written.
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit();
}

async function programFor([first, second]: string[], complain: Complain): Promise<Command> {
  const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const program = new Command('landfall')
    .description('Start a job when files arrive, with exactly its new files.')
    .version(version)
    .enablePositionalOptions()
    .configureOutput({
      outputError: (text) =>
        complain(
          text
            .replace(/^error: /, '')
            .trim()
            .replace('\n', ' '),
        ),
    })
    .exitOverride();
  for (const [name, { summary, load }] of Object.entries(commands)) {
    const command = program.command(name).description(summary);
    if (name === (first === 'help' ? second : first)) (await load()).define(command);
  }
  return program;
}

/** The flag is looked for here, since the parser may be what fails. One after `--` is a job's. */
function complainerFor(args: string[]): Complain {
  const json = args.find((arg) => arg === '--' || arg === '--json') === '--json';
  return (message) => (json ? sayJson({ type: 'error', message }) : say(`landfall: ${message}`));
}

function reportFailure(error: unknown, complain: Complain): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  if (process.env.LANDFALL_DEBUG) console.error(error);
  complain(messageOf(error));
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}
