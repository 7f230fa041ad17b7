import { writeFileSync } from 'node:fs';
import { functionReference } from './function-reference.ts';

writeFileSync('docs/functions.md', functionReference());
