// The floor for a webhook: it parses each body, checks nothing and keeps nothing.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

const server = createServer((request, response) => json(request).then(() => response.end('{}')));
server.listen(0, '127.0.0.1', () => console.log((server.address() as AddressInfo).port));
