// An Azure container or a Google bucket that only lists, from ready-made pages, so that it is never the limit.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { given } from './measure.js';

const { cloud, objects } = given<{ cloud: keyof typeof clouds; objects: number }>();
const nameOf = (n: number) =>
  `in/day-${String(Math.floor(n / 3000)).padStart(5, '0')}/part-${String(n).padStart(8, '0')}.parquet`;
const timeOf = (n: number) => new Date(1.7e12 + n * 1000);
const md5Of = (n: number) => Buffer.from(n.toString(16).padStart(32, 'a'), 'hex').toString('base64');

const blobOf = (n: number) =>
  `<Blob><Name>${nameOf(n)}</Name><Properties><Creation-Time>${timeOf(n).toUTCString()}</Creation-Time>` +
  `<Last-Modified>${timeOf(n).toUTCString()}</Last-Modified><Etag>0x8DC${n.toString(16).padStart(12, '0')}</Etag>` +
  `<Content-Length>${1_000_000 + n}</Content-Length><Content-Type>application/octet-stream</Content-Type>` +
  `<Content-Encoding /><Content-Language /><Content-CRC64 /><Content-MD5>${md5Of(n)}</Content-MD5><Cache-Control />` +
  '<Content-Disposition /><BlobType>BlockBlob</BlobType><AccessTier>Hot</AccessTier>' +
  '<AccessTierInferred>true</AccessTierInferred><LeaseStatus>unlocked</LeaseStatus><LeaseState>available</LeaseState>' +
  '<ServerEncrypted>true</ServerEncrypted></Properties><Metadata /><OrMetadata /></Blob>';

const objectOf = (n: number) => ({
  name: nameOf(n),
  size: String(1_000_000 + n),
  generation: `${timeOf(n).getTime()}000`,
  timeCreated: timeOf(n),
  md5Hash: md5Of(n),
  crc32c: 'yZRlqg==',
});

// Each service's own page size.
const clouds = {
  azure: {
    type: 'application/xml',
    pageSize: 5000,
    token: 'marker',
    page: (numbers: number[], next = '') =>
      `<EnumerationResults><Blobs>${numbers.map(blobOf).join('')}</Blobs><NextMarker>${next}</NextMarker></EnumerationResults>`,
  },
  gcs: {
    type: 'application/json',
    pageSize: 1000,
    token: 'pageToken',
    page: (numbers: number[], nextPageToken?: string) =>
      JSON.stringify({ items: numbers.map(objectOf), nextPageToken }),
  },
};

const { type, pageSize, token, page } = clouds[cloud];
const pages = Array.from({ length: Math.ceil(objects / pageSize) || 1 }, (_, index) => {
  const [first, end] = [index * pageSize, Math.min((index + 1) * pageSize, objects)];
  const numbers = Array.from({ length: end - first }, (_, offset) => first + offset);
  return Buffer.from(page(numbers, end < objects ? String(index + 1) : undefined));
});

const server = createServer((request, response) => {
  const query = new URL(request.url!, 'http://cloud').searchParams;
  const isAboutTheAccount = query.get('restype') === 'account';
  response.setHeader('content-type', type).end(isAboutTheAccount ? '' : pages[Number(query.get(token))]);
});
server.listen(0, '127.0.0.1', () => console.log((server.address() as AddressInfo).port));
