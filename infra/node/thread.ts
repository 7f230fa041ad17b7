import { workerData } from 'piscina';
// Not the engine's index: a thread starts sooner, and takes less memory, without the front ends and the catalog.
import { joinRuntime } from '../../engine/thread.ts';

export default joinRuntime(workerData as WebAssembly.Memory);
