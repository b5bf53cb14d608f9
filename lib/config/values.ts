import parseDuration from 'parse-duration';
import { z } from 'zod';
import { messageOf } from '../core/errors.js';
import { DAY } from '../core/time.js';
import type { SecretRef } from '../core/trigger.js';

/** A length of time, such as `'500ms'`, `'90s'`, `'5m'`, `'1h30m'` or `'2 days'`. Only 0 goes without a unit. */
export type Duration = string | 0;

const LONGEST_MS = 3650 * DAY;
const DURATION_PART = /\d+(?:\.\d+)? *[a-z]+/gi;

/** A schema from a function that reads a value, or throws an error that says what is wrong with it. */
export function reading<T>(read: (value: unknown) => T): z.ZodType<T> {
  return z.unknown().transform((value, context): T => {
    try {
      return read(value);
    } catch (error) {
      context.addIssue({ code: 'custom', message: value === undefined ? 'it is required' : messageOf(error) });
      return z.NEVER;
    }
  });
}

/** The library skips what it can't read, so `1h 30x` would pass for an hour. Here every part must count. */
export function readDuration(value: unknown): number {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  if (text === '0') return 0;
  if (/^\d+(\.\d+)?$/.test(text)) throw new Error(`a duration needs a unit, as in '${text}s' or '${text}m'`);
  const parts = (text.match(DURATION_PART) ?? []).map((part) => parseDuration(part) ?? Number.NaN);
  const ms = Math.round(parts.reduce((sum, part) => sum + part, 0));
  if (parts.length === 0 || Number.isNaN(ms) || text.replace(DURATION_PART, '').trim() !== '') {
    throw new Error("it must be a duration, such as '500ms', '90s', '5m', '1h30m' or '2 days'");
  }
  if (ms > LONGEST_MS) throw new Error('it must be no longer than ten years');
  return ms;
}

/** In milliseconds. */
export const duration: z.ZodType<number> = reading(readDuration);

/** A duration no shorter than `least`, or one of the given words. */
export function durationOr<const Word extends string = never>(
  least: string,
  ...words: Word[]
): z.ZodType<number | Word> {
  const orWords = words.map((word) => `, or '${word}'`).join('');
  return reading((value) => {
    if (words.includes(value as Word)) return value as Word;
    try {
      const ms = readDuration(value);
      if (ms < readDuration(least)) throw new Error(`it must be at least ${least}`);
      return ms;
    } catch (error) {
      throw new Error(messageOf(error) + orWords);
    }
  });
}

/** A whole number no less than `least`, or one of the given words. */
export function countOr<const Word extends string = never>(least: number, ...words: Word[]): z.ZodType<number | Word> {
  return reading((value) => {
    if (words.includes(value as Word) || (Number.isSafeInteger(value) && (value as number) >= least)) {
      return value as number | Word;
    }
    throw new Error(`it must be a whole number from ${least} up${words.map((word) => `, or '${word}'`).join('')}`);
  });
}

const secretShape = z.union([
  z.strictObject({ env: z.string().regex(/^[A-Za-z_]\w*$/) }),
  z.strictObject({ secretId: z.string().min(1), field: z.string().min(1).optional() }),
]);

/** Whoever gets this wrong has often written the secret itself, so the message leaves the value out. */
export const secretRef: z.ZodType<SecretRef> = z.custom<SecretRef>((value) => secretShape.safeParse(value).success, {
  error: "it must name a secret, as in { env: 'NAME' } or { secretId: '…' }, and not hold its value",
  params: { secret: true },
});

/** Whether CDK will fill in some of this text at deploy time, so that its form can't be checked yet. */
export function isToken(text: string): boolean {
  return text.includes('${Token[');
}

/** Text that passes `test`, or holds a CDK token. `what` completes "it must be …". */
export function textLike(test: RegExp | ((text: string) => boolean), what: string): z.ZodType<string> {
  const passes = (text: string): boolean => (test instanceof RegExp ? test.test(text) : test(text));
  return z.string().refine((text) => isToken(text) || passes(text), `it must be ${what}`);
}

export const httpUrl: z.ZodType<string> = textLike(
  (text) => /^https?:\/\//i.test(text) && URL.canParse(text),
  'a URL that starts with https:// or http://',
);

export function arn(service: string, example: string): z.ZodType<string> {
  return textLike(new RegExp(`^arn:[a-z-]+:${service}:`), `an ARN such as arn:aws:${service}:${example}`);
}

export const kmsKeyArn = arn('kms', 'eu-west-1:123456789012:key/…').optional();
