// Workers cannot compile Wasm during a request, so wrangler runs this first and bundles the result.
import { writeFileSync } from 'node:fs';
import { compileOperatorKernels } from '../../engine/index.ts';

writeFileSync(new URL('kernels.wasm', import.meta.url), compileOperatorKernels());
