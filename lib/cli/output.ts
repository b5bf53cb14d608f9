import { printable } from '../ops/words.js';

export { formatDuration, plural, printable } from '../ops/words.js';

/** Landfall's own messages, on standard error. They often hold file names, so each line is made `printable`. */
export function say(text: string): void {
  process.stderr.write(`${text.split('\n').map(printable).join('\n')}\n`);
}

/** The same for a program, with its time. */
export function sayJson(message: object): void {
  say(JSON.stringify({ time: new Date().toISOString(), ...message }));
}

/** A command's result, on standard output. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

/** On one line. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}
