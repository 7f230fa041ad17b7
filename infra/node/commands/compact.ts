import { openCatalog } from '../app.ts';
import type { Command } from '../flags.ts';
import { storeOptions } from './options.ts';

export const compact: Command = {
  summary:
    'Merges small segments, and deletes what no kept version needs, in these tables or in all.\n' +
    'Servers do both as they write, and may keep running meanwhile.',
  operands: '[TABLE...]',
  flags: ['store', 'retain', 'threads', 'memory'],
  async run(given) {
    const catalog = openCatalog(storeOptions(given));
    const named = given.operands.length > 0 ? given.operands : undefined;
    const tables = await catalog.list();
    for (const name of named ?? tables.keys()) {
      const { version, segments } = await catalog.write(name, {}, (writer) => writer.compact());
      console.log(`${name}: version ${version}, segments ${tables.get(name)?.segments.length} -> ${segments.length}`);
    }
    console.log(`Objects deleted: ${await catalog.sweep(named)}`);
    await catalog.runtime.close();
  },
};
