// Reads each file in a folder as an upload, and writes it back beside itself in each binary result format.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readTable } from '../../../engine/formats/read.ts';
import { writeResult } from '../../../engine/formats/write.ts';
import { collect, executing, readOptions, streamOf } from '../support.ts';

/** Small segments make the readers split batches, row groups and pages. */
const SEGMENT_BYTES = { arrow: 1 << 20, feather: 100_000, parquet: 64 << 20 };

const [folder] = process.argv.slice(2);
for (const name of await readdir(folder)) {
  const bytes = await readFile(join(folder, name));
  for (const format of ['arrow', 'feather', 'parquet'] as const) {
    const result = await executing(async (execution) => {
      const { fields, segments } = await readTable(
        streamOf(bytes),
        readOptions({ segmentBytes: SEGMENT_BYTES[format] }),
        execution,
      );
      async function* batches() {
        for await (const segment of segments) yield [segment];
      }
      return collect(writeResult(format, { fields, batches: batches() }, {}, execution));
    }).catch((error) => {
      throw new Error(`${name} as ${format}`, { cause: error });
    });
    await writeFile(join(folder, `${name}.out.${format}`), result);
  }
}
