import type { JoinNode, UnionNode } from '../plan/node.ts';
import { FormulaWriter } from './formulas.ts';
import type { SqlRows } from './sql-rows.ts';

// The steps over several inputs. Each leaves its result in the first.

/** Gives false, and leaves both sides as they were, if the join has no exact form. */
export function joinRows(left: SqlRows, right: SqlRows, { how, keys, condition }: JoinNode): boolean {
  if (how === 'asof') return false;
  const pairs = keys.map((key) => [left.key(key.left), right.key(key.right)]);
  const names = new Map([...left.names, ...right.names]);
  const written = condition && new FormulaWriter(left.scope.registry, names).write(condition);
  if (pairs.flat().includes(undefined) || (condition && !written)) return false;

  const tests = pairs.map((pair) => pair.join(' = '));
  if (written?.mayFail) tests.push(`IF(${[left.fence(), right.fence(), ...tests].join(' AND ')}, ${written.sql})`);
  else if (written) tests.push(written.sql);
  const on = tests.join(' AND ') || 'true';
  if (how === 'semi' || how === 'anti') {
    const test = `${how === 'anti' ? 'NOT ' : ''}EXISTS (SELECT 1 FROM ${right.source()} WHERE ${on})`;
    left.step(`SELECT * FROM ${left.source()} WHERE ${test}`, [right]);
    return true;
  }

  if (left.order.terms.length > 0 || left.order.isTotal) {
    // This is null for the right rows that match none, which puts them last.
    const isMatched = how === 'right' || how === 'full' ? [{ name: left.define('true') }] : [];
    left.order = { terms: [...isMatched, ...left.order.terms, ...right.order.terms] };
  }
  const kind = how === 'cross' ? 'INNER' : how.toUpperCase();
  left.step(`SELECT * FROM ${left.source()} ${kind} JOIN ${right.source()} ON ${on}`, [right]);
  left.names = names;
  return true;
}

/** The inputs follow each other only if one has an order. Sorting whole tables for it would keep them from streaming. */
export function mergeRows(inputs: readonly SqlRows[], node: UnionNode): void {
  const [first, ...others] = inputs;
  const { freshName } = first.scope;
  const names = node.output.map(() => freshName('c'));
  const place = freshName('c');
  const terms = inputs.flatMap((input) => input.order.terms.map((term) => ({ input, term, name: freshName('c') })));
  const queries = inputs.map((input, n) => {
    const list = [
      ...node.inputs[n].output.map(({ id }, at) => `${input.names.get(id)} AS ${names[at]}`),
      `${n} AS ${place}`,
      ...terms.map((each) => `${each.input === input ? each.term.name : 'NULL'} AS ${each.name}`),
    ];
    return `SELECT ${list.join(', ')} FROM ${input.source()}`;
  });
  const isOrdered = terms.length > 0 || inputs.some((input) => input.order.isTotal);
  first.step(queries.join(' UNION ALL '), others);
  first.names = new Map(node.output.map(({ id }, at) => [id, names[at]]));
  first.order = { terms: isOrdered ? [{ name: place }, ...terms.map(({ term, name }) => ({ ...term, name }))] : [] };
}
