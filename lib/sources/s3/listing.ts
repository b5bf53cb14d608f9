import { setMaxListeners } from 'node:events';
import { type _Object, ListObjectsV2Command, type S3Client } from '@aws-sdk/client-s3';
import { bisect } from '../../core/bisect.js';
import { comparePaths, type FileInfo, SOURCE_ITSELF } from '../../core/file.js';
import { keyOf } from '../../core/run.js';
import type { ListRange, Page } from '../../engine/source.js';
import { bucketOf, type S3Spec } from './client.js';
import { decodeKey, unquote } from './events.js';

/** With `PAGES_AHEAD`, this bounds the requests in flight and the pages in memory. */
const MOST_RANGES = 8;
const PAGES_AHEAD = 4;

interface Answer extends Required<Pick<Page, 'files' | 'readAt'>> {
  /** Absent at the end of the range. */
  token?: string;
}

/** The paths after `after`, up to and including `through`. */
interface Stretch {
  folder: string;
  after?: string;
  through?: string;
}

/**
 * Lists a folder in order. One listing is a chain, as each answer names the next request, so it is cut at the
 * landmarks into stretches that are fetched side by side.
 */
export async function* listObjects(client: S3Client, spec: S3Spec, range: ListRange): AsyncGenerator<Page> {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const waiting = stretchesOf(range);
  const begun: AsyncIterable<Answer>[] = [];
  // The gap before a page's first file may have been read with an earlier page.
  let gapReadAt = Infinity;
  try {
    // It widens by one at a time, so that a caller who stops early has not paid for much.
    for (let width = 2; waiting.length + begun.length > 0; width = Math.min(width + 1, MOST_RANGES)) {
      for (const stretch of waiting.splice(0, width - begun.length)) {
        begun.push(readAhead((token) => request(client, spec, stretch, token, stop.signal)));
      }
      for await (const { files, readAt } of begun.shift() ?? []) {
        const earliest = Math.min(gapReadAt, readAt);
        gapReadAt = files.length > 0 ? readAt : earliest;
        yield { files, readAt: earliest };
      }
    }
  } finally {
    stop.abort();
  }
}

function stretchesOf({ folder, after, landmarks = [] }: ListRange): Stretch[] {
  const from = after === SOURCE_ITSELF ? undefined : after;
  const cuts = landmarks.filter((path) => path.startsWith(folder) && comparePaths(path, after ?? SOURCE_ITSELF) > 0);
  return [from, ...cuts].map((start, index) => ({ folder, after: start, through: cuts[index] }));
}

/** Starts on a chain of requests at once, and stays a few answers ahead of its reader. */
function readAhead(fetch: (token?: string) => Promise<Answer>): AsyncIterable<Answer> {
  const ahead: Promise<Answer | undefined>[] = [fetch()];
  const extend = (): void => {
    const next = ahead.at(-1)?.then((answer) => (answer?.token ? fetch(answer.token) : undefined));
    // A failure counts when the reader comes to it, and not at all if the reader stops first.
    next?.catch(() => {});
    if (next) ahead.push(next);
  };
  while (ahead.length < PAGES_AHEAD) extend();
  return (async function* (): AsyncGenerator<Answer> {
    for (let answer = await ahead[0]; answer; answer = await ahead[0]) {
      extend();
      ahead.shift();
      yield answer;
    }
  })();
}

async function request(
  client: S3Client,
  spec: S3Spec,
  { folder, after, through }: Stretch,
  token: string | undefined,
  abortSignal: AbortSignal,
): Promise<Answer> {
  const base = keyOf(spec, '');
  const readAt = Date.now();
  const { objects, next } = await listPage(
    client,
    { Bucket: bucketOf(spec), Prefix: base + folder, ContinuationToken: token, StartAfter: after && base + after },
    abortSignal,
  );
  const beyond = ({ Key }: Listed): number => (through === undefined ? -1 : comparePaths(Key, base + through));
  const files = objects
    .slice(
      0,
      bisect(objects, (object) => beyond(object) > 0),
    )
    .filter(({ Key }) => !Key.endsWith('/'))
    .map((object) => toFile(object.Key.slice(base.length), object));
  const last = objects.at(-1);
  return { files, readAt, token: last && beyond(last) >= 0 ? undefined : next };
}

type Listed = _Object & { Key: string };

/** One ListObjectsV2 call, with its keys decoded. What it leaves out is taken for deleted, so it doubts the answer. */
export async function listPage(
  client: S3Client,
  input: ListObjectsV2Command['input'],
  abortSignal?: AbortSignal,
): Promise<{ objects: Listed[]; next?: string }> {
  const answer = await client.send(new ListObjectsV2Command({ ...input, EncodingType: 'url' }), { abortSignal });
  const { IsTruncated, NextContinuationToken, EncodingType } = answer;
  if (IsTruncated === undefined || (IsTruncated && !NextContinuationToken)) {
    throw new Error('the answer is not a whole S3 listing. Check that the endpoint is the S3 API of the server.');
  }
  const objects = (answer.Contents ?? []) as Listed[];
  let previous = input.StartAfter ?? '';
  for (const object of objects) {
    if (EncodingType === 'url') object.Key = decodeKey(object.Key);
    if (comparePaths(object.Key, previous) <= 0 || !object.Key.startsWith(input.Prefix ?? '')) {
      throw new Error(`the server listed ${JSON.stringify(object.Key)} out of the order that S3 promises.`);
    }
    previous = object.Key;
  }
  return { objects, next: IsTruncated ? NextContinuationToken : undefined };
}

export function toFile(path: string, { Size = 0, LastModified, ETag }: _Object): FileInfo {
  const modifiedAt = LastModified?.getTime() ?? 0;
  return { path, size: Size, modifiedAt, appearedAt: modifiedAt, etag: unquote(ETag) };
}
