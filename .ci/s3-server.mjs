// An S3 server with conditional writes, for the store's contract suite. It prints its address, then its process id.
import { buildApp } from './tools/node_modules/fauxqs/dist/app.js';

const address = await buildApp({ logger: false }).listen({ host: '127.0.0.1', port: 0 });
console.log(address, process.pid);
