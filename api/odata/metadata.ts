import { XMLBuilder } from 'fast-xml-parser';
import { edmTypeOf, entityTypeOf, type Field } from '../../engine/index.ts';

export interface EntitySet {
  readonly name: string;
  readonly fields: readonly Field[];
}

const NAMESPACE = 'Bodkin';

const builder = new XMLBuilder({
  ignoreAttributes: false,
  attributesGroupName: '$',
  attributeNamePrefix: '',
  suppressEmptyNode: true,
  suppressBooleanAttributes: false,
  format: true,
});

/** The service's model, in CSDL. */
export function metadataOf(sets: readonly EntitySet[]): string {
  const members = sets.map(({ name }) => ({ $: { Name: name, EntityType: `${NAMESPACE}.${typeNameOf(name)}` } }));
  const Schema = {
    $: { xmlns: 'http://docs.oasis-open.org/odata/ns/edm', Namespace: NAMESPACE },
    EntityType: sets.map(entityTypeElement),
    // A container may not be empty.
    EntityContainer: members.length > 0 ? [{ $: { Name: 'Service' }, EntitySet: members }] : [],
  };
  return builder.build({
    '?xml': { $: { version: '1.0', encoding: 'utf-8' } },
    'edmx:Edmx': {
      $: { 'xmlns:edmx': 'http://docs.oasis-open.org/odata/ns/edmx', Version: '4.0' },
      'edmx:DataServices': { Schema },
    },
  });
}

function entityTypeElement({ name, fields }: EntitySet): object {
  const { properties, key } = entityTypeOf(fields);
  const element = (field: Field, facets = {}): object => ({
    $: { Name: field.name, ...edmTypeOf(field.type), ...facets },
  });
  return {
    $: { Name: typeNameOf(name) },
    Key: { PropertyRef: { $: { Name: key.name } } },
    Property: [...properties.map((property) => element(property)), element(key, { Nullable: 'false' })],
  };
}

/** A type may share its name with neither the container nor one of its properties, as a table often does. */
function typeNameOf(entitySet: string): string {
  return `${entitySet}_Entity`;
}
