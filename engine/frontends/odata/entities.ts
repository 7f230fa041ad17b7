import { BodkinError } from '../../errors.ts';
import type { Field } from '../../types/data-type.ts';
import type { NamedFormula, Ordering, Query, Source, Step, TableRef } from '../query.ts';
import { entityTypeOf } from './model.ts';

const place = {};
/** A column named `i` would hide the position, so it steps aside under a name that no property can have. */
const ASIDE = '$i';

/** A table's rows as entities: the names and types of `entityTypeOf`, and the key. `keyName` must be the key's. */
export function entitiesOf(table: TableRef, keyName?: string): Source {
  return {
    kind: 'dependent',
    sources: [{ kind: 'table', ...table }],
    place,
    read: ([from], inspector): Query => {
      const { fields, isUnordered } = inspector.shapeOf(from);
      const { properties, key } = entityTypeOf(fields);
      if (keyName !== undefined && keyName !== key.name) {
        throw new BodkinError('invalid_request', `The key is "${key.name}", and not "${keyName}".`);
      }
      const renamed = properties.filter(({ name, column }) => name !== column.name);
      const converted = properties
        .filter(({ type, column }) => type !== column.type)
        .map(
          ({ name, type }): NamedFormula => ({
            name,
            formula: { kind: 'cast', input: { kind: 'column', name, place }, type, place },
            place,
          }),
        );
      const numbering = update([{ name: key.name, formula: { kind: 'name', name: 'i', place }, place }]);
      const hidesPosition = properties.some(({ name }) => name === 'i');
      const steps = [
        ...(isUnordered ? [sortByAll(fields)] : []),
        rename(renamed.map(({ name, column }) => [column.name, name])),
        update(converted),
        ...(hidesPosition ? [rename([['i', ASIDE]]), numbering, rename([[ASIDE, 'i']])] : [numbering]),
      ];
      return { from, steps };
    },
  };
}

/** Gives rows that have no order one, so that each has a key. Lists and structs would keep the sort off the cluster. */
function sortByAll(fields: readonly Field[]): Step {
  const sortable = fields.filter(({ type }) => type.kind !== 'list' && type.kind !== 'struct');
  const by = sortable.map(
    ({ name }): Ordering => ({ formula: { kind: 'column', name, place }, descending: false, nullsFirst: false }),
  );
  return { op: 'sort', by, place };
}

function rename(pairs: readonly (readonly [string, string])[]): Step {
  return { op: 'rename', columns: pairs.map(([name, to]) => ({ name, to, place })), place };
}

function update(columns: readonly NamedFormula[]): Step {
  return { op: 'update', columns, place };
}
