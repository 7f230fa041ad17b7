import { BodkinError } from '../errors.ts';
import type { Call } from '../plan/expression.ts';
import type { FunctionDefinition, FunctionFamily, Overload } from './definition.ts';
import { isReserved } from './reserved-names.ts';

/** The functions that formulas may call. */
export class Registry {
  readonly families: readonly FunctionFamily[];
  readonly #byName = new Map<string, FunctionDefinition>();

  constructor(families: readonly FunctionFamily[]) {
    this.families = families;
    for (const definition of families.flatMap((family) => family.functions)) {
      for (const name of namesOf(definition)) {
        const holder = this.find(name);
        if (holder) {
          const advice = 'Function names ignore case; choose another.';
          throw new BodkinError(
            'invalid_request',
            `The name ${name} is taken by the function ${holder.name}. ${advice}`,
          );
        }
        this.#byName.set(name.toLowerCase(), definition);
      }
    }
  }

  /** Every name and alias, as it is written. */
  get names(): string[] {
    return this.families.flatMap((family) => family.functions.flatMap(namesOf));
  }

  /** The function with a name or alias, in any case. */
  find(name: string): FunctionDefinition | undefined {
    return this.#byName.get(name.toLowerCase());
  }

  /** Whether a plan's own function may not have this name: it is reserved, or the host's. */
  isTaken(name: string): boolean {
    return isReserved(name) || this.find(name)?.overloads.some((overload) => 'registered' in overload) === true;
  }

  get(name: string): FunctionDefinition {
    const definition = this.find(name);
    if (!definition) throw new BodkinError('unknown_name', `There is no function ${name}.`);
    return definition;
  }

  overloadOf(call: Call): Overload {
    return this.get(call.name).overloads[call.overload];
  }
}

function namesOf(definition: FunctionDefinition): string[] {
  return [definition.name, ...(definition.aliases ?? [])];
}
