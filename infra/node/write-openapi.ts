import { writeFileSync } from 'node:fs';
import { openApiDocument } from '../../openapi/document.ts';

writeFileSync('openapi/openapi.json', `${JSON.stringify(openApiDocument(), null, 2)}\n`);
