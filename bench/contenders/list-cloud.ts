// Each cloud's SDK, listing with nothing around it.
import assert from 'node:assert';
import { given, measure } from './measure.js';

const { cloud, endpoint, files } = given<{ cloud: keyof typeof clients; endpoint: string; files: number }>();
let seen = 0;

// Landfall loads its library on first use, so here too the import is part of the time.
const clients = {
  async azure() {
    const { ContainerClient } = await import('@azure/storage-blob');
    const client = new ContainerClient(process.env.CONNECTION!, 'box');
    for await (const { segment } of client.listBlobsFlat({ prefix: 'in/' }).byPage()) seen += segment.blobItems.length;
  },
  async gcs() {
    const { Storage } = await import('@google-cloud/storage');
    const bucket = new Storage({ apiEndpoint: endpoint }).bucket('landing');
    for (let query: object | null = { prefix: 'in/', fields: 'items,nextPageToken' }; query; ) {
      const [page, next] = await bucket.getFiles({ ...query, autoPaginate: false });
      seen += page.length;
      query = next;
    }
  },
};

await measure(clients[cloud], () => assert.equal(seen, files));
