import { openCatalog } from '../app.ts';
import type { Command } from '../flags.ts';
import { storeOptions } from './options.ts';
import { report, tableText } from './terminal.ts';

export const compact: Command = {
  summary:
    'Merges small segments, and deletes what no kept version needs, in these tables or in all.\n' +
    'Servers do both as they write, and may keep running meanwhile.',
  operands: '[TABLE...]',
  example: 'bodkin compact --store s3://bucket/bodkin',
  flags: ['store', 'retain', 'threads', 'memory'],
  async run(given) {
    const catalog = openCatalog(storeOptions(given));
    const named = given.operands.length > 0 ? given.operands : undefined;
    const tables = await catalog.list();
    const compacted: { table: string; version: number; segmentsBefore?: number; segments: number }[] = [];
    for (const table of named ?? tables.keys()) {
      const { version, segments } = await catalog.write(table, {}, (writer) => writer.compact());
      compacted.push({ table, version, segmentsBefore: tables.get(table)?.segments.length, segments: segments.length });
    }
    const objectsDeleted = await catalog.sweep(named);
    const columns = ['table', 'version', 'segmentsBefore', 'segments'].map((name) => ({ name }));
    report(
      { tables: compacted, objectsDeleted },
      () => `${tableText(columns, compacted)}\nObjects deleted: ${objectsDeleted}`,
    );
    await catalog.runtime.close();
  },
};
