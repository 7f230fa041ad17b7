// Runs in workerd, around the Worker's bundle. /probe tells of the memory that it holds, and what it read from R2.
import worker from './worker.js';

const memories = new Set();
const segments = new Set();
let segmentBytes = 0;

WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, [module, imports]) {
    const instance = new Instance(module, imports);
    const parts = [instance.exports, ...Object.values(imports ?? {})].flatMap(Object.values);
    for (const part of parts) if (part instanceof WebAssembly.Memory) memories.add(part);
    return instance;
  },
});

// Buffers that are read and then freed by `transfer` live too briefly for the inspector to see, so they are counted here.
let [reading, readingBytes] = [0, 0];
const { transfer } = ArrayBuffer.prototype;
ArrayBuffer.prototype.transfer = function (length) {
  reading -= this.byteLength;
  return transfer.call(this, length);
};
const { match } = Cache.prototype;
Cache.prototype.match = function (address) {
  reading += Number(address.split('-').at(-1));
  readingBytes = Math.max(readingBytes, reading);
  return match.call(this, address);
};

function counting(bucket) {
  return {
    get(key, options) {
      if (key.includes('/segments/')) {
        segments.add(key);
        segmentBytes += options.range.length;
      }
      return bucket.get(key, options);
    },
    list: (options) => bucket.list(options),
  };
}

export default {
  fetch(request, environment) {
    if (!request.url.endsWith('/probe')) {
      return worker.fetch(request, { ...environment, STORE: counting(environment.STORE) });
    }
    const wasmBytes = [...memories].reduce((bytes, memory) => bytes + memory.buffer.byteLength, 0);
    return Response.json({ wasmBytes, readingBytes, segments: segments.size, segmentBytes });
  },
};
