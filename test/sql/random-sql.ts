import { Dice } from '../support/dice.ts';

/** Random SELECTs that mean the same in PostgreSQL and DuckDB, and whose rows do not depend on any tie. */

type Type = 'int' | 'decimal' | 'float' | 'text' | 'bool' | 'date';
const TYPES: readonly Type[] = ['int', 'int', 'int', 'decimal', 'float', 'text', 'text', 'bool', 'date'];

interface Column {
  sql: string;
  type: Type;
}

const COLUMNS: Record<string, Type> = {
  id: 'int',
  a: 'int',
  b: 'int',
  m: 'decimal',
  f: 'float',
  s: 'text',
  p: 'bool',
  d: 'date',
};

function table(rows: number, salt: number) {
  const draw = (n: number, values: number) => `(hash(range || '${salt}/${n}') % ${values})::INTEGER`;
  const nullable = (n: number, value: string) => `CASE WHEN ${draw(n + 10, 6)} > 0 THEN ${value} END`;
  return `SELECT range::INTEGER AS id, ${nullable(1, draw(1, 5))} AS a, ${nullable(2, `${draw(2, 13)} - 4`)}::BIGINT AS b,
    ${nullable(3, `(${draw(3, 21)} - 5) * 0.25`)}::DECIMAL(9,2) AS m, ${nullable(4, `(${draw(4, 17)} - 4) * 0.5`)}::DOUBLE AS f,
    ${nullable(5, `['', 'a', 'ab', 'Ab c', 'ba', 'é%'][1 + ${draw(5, 6)}]`)} AS s, ${nullable(6, `${draw(6, 2)} = 0`)} AS p,
    ${nullable(7, `DATE '2023-12-25' + ${draw(7, 9)} * 9`)} AS d FROM range(${rows})`;
}

export const RANDOM_TABLES = { t: table(23, 1), u: table(11, 2), v: table(4, 3), e: table(0, 4) };

const COMPARISONS = ['=', '=', '<>', '<', '<=', '>', '>='];

/** DuckDB gives a rounded sum 38 whole digits, and then rounds whatever is combined with it. PostgreSQL does not. */
function keepingScale(rounded: string) {
  return rounded.includes('sum(') ? `${rounded}::DECIMAL(38,2)` : rounded;
}

export function randomSql(seed: number) {
  const dice = new Dice(`sql/${seed}`);
  const pick = <Item>(...items: Item[]) => dice.pick(items);
  const oneOf = (...makers: (() => string)[]) => dice.pick(makers)();
  const some = <Item>(least: number, most: number, make: () => Item) =>
    Array.from({ length: dice.int(least, most) }, make);
  const maybe = (chance: number, make: () => string) => (dice.chance(chance) ? make() : '');
  let aliases = 0;
  let subqueries = 3;

  function literal(type: Type) {
    return {
      int: () => `(${dice.int(-2, 5)})`,
      decimal: () => `(${dice.int(-4, 12) / 4})::DECIMAL(9,2)`,
      float: () => `(${dice.int(-4, 12) / 2})::FLOAT8`,
      text: () => pick("''", "'a'", "'ab'", "'b'"),
      bool: () => pick('true', 'false'),
      date: () => `DATE '2024-0${dice.int(1, 3)}-${pick('03', '12', '29')}'`,
    }[type]();
  }

  function leaf(type: Type, columns: Column[]) {
    const fitting = columns.filter((column) => column.type === type);
    return fitting.length > 0 && dice.chance(0.85) ? dice.pick(fitting).sql : literal(type);
  }

  function value(type: Type, columns: Column[], depth: number, nests = true): string {
    if (depth <= 0 || dice.chance(type === 'bool' ? 0.1 : 0.4)) return leaf(type, columns);
    const of = (wanted: Type = type) => value(wanted, columns, depth - 1, nests);
    if (nests && subqueries > 0 && dice.chance(type === 'bool' ? 0.35 : 0.15)) return subquery(type, columns);
    if (dice.chance(0.15)) {
      return oneOf(
        () => `CASE WHEN ${of('bool')} THEN ${of()} ${maybe(0.7, () => `ELSE ${of()}`)} END`,
        () => `CASE ${of('int')} WHEN 1 THEN ${of()} WHEN 2 THEN ${of()} END`,
        () => `${pick('coalesce', 'nullif', 'greatest', 'least')}(${of()}, ${of()})`,
      );
    }
    const any = dice.pick(TYPES);
    const not = () => pick('', 'NOT ');
    return oneOf(
      ...{
        int: [
          () => `(${of()} ${pick('+', '-', '*')} ${of()})`,
          // Without the casts, a sum of bigint would divide into a fraction, as in PostgreSQL but not in DuckDB.
          () => `((${of()})::BIGINT ${pick('/', '%')} nullif(${of()}, 0)::BIGINT)`,
          () => `${pick('abs', '-')}(${of()})`,
          () => `length(${of('text')})`,
          () => `position(${of('text')} IN ${of('text')})`,
          () => `(${of(pick('decimal', 'float', 'bool'))})::INTEGER`,
          () =>
            `extract(${pick('year', 'month', 'day', 'dow', 'doy', 'week', 'quarter', 'isoyear')} FROM ${of('date')})::INTEGER`,
          () => `(${of('date')} - ${of('date')})`,
        ],
        decimal: [
          () => `(${of()} ${pick('+', '-')} ${of(pick('decimal', 'int'))})`,
          () => keepingScale(`${pick('round', 'floor', 'ceil', 'trunc', 'abs')}(${of()})`),
        ],
        float: [() => `(${of()} ${pick('+', '-')} ${of(pick('float', 'int', 'decimal'))})`, () => `(${of()} / 4)`],
        text: [
          () => `(${of()} || ${of()})`,
          () => `${pick('upper', 'lower', 'trim', 'ltrim')}(${of()})`,
          () => `substring(${of()} FROM ${dice.int(0, 3)} FOR ${dice.int(0, 3)})`,
          () => `${pick('left', 'right')}(${of()}, ${dice.int(-3, 3)})`,
          () => `${pick('lpad', 'rpad')}(${of()}, ${dice.int(0, 4)}, 'xy')`,
          () => `concat_ws('-', ${of()}, ${of('int')})`,
          () => `(${of(pick('int', 'date', 'bool'))})::TEXT`,
        ],
        date: [
          () => `(${of()} ${pick('+', '-')} (${of('int')})::INTEGER)`,
          () =>
            `(${of()} ${pick('+', '-')} INTERVAL '${pick('1 month', '2 days', '1 year 3 days', '36 hours')}')::DATE`,
          () => `date_trunc('${pick('month', 'week', 'year')}', ${of()})::DATE`,
        ],
        bool: [
          ...Array(3).fill(() => `(${of(any)} ${dice.pick(COMPARISONS)} ${of(any)})`),
          () => `(${of('int')} ${dice.pick(COMPARISONS)} ${of(pick('decimal', 'float'))})`,
          ...Array(2).fill(() => `(${of()} ${pick('AND', 'OR', 'OR')} ${of()})`),
          () => `(NOT ${of()})`,
          () => `(${of(any)} IS ${not()}NULL)`,
          () => `(${of()} IS ${not()}${pick('TRUE', 'FALSE')})`,
          () => `(${of(any)} IS ${not()}DISTINCT FROM ${of(any)})`,
          () => `(${of(any)} ${not()}BETWEEN ${of(any)} AND ${of(any)})`,
          () =>
            `(${of(any)} ${not()}IN (${some(1, 3, () => (dice.chance(0.1) ? 'NULL' : leaf(any, dice.chance(0.2) ? columns : [])))}))`,
          () => `(${of('text')} ${not()}${pick('LIKE', 'ILIKE')} ${pick("'a%'", "'%b%'", "'_'", "'%!%' ESCAPE '!'")})`,
        ],
      }[type],
    );
  }

  function link(left: Column[], right: Column[]) {
    const type = pick<Type>('int', 'int', 'int', 'text', 'decimal', 'date');
    return `${value(type, left, pick(0, 0, 1), false)} ${pick('=', '=', dice.pick(COMPARISONS))} ${leaf(type, right)}`;
  }

  function subquery(type: Type, outer: Column[]): string {
    subqueries--;
    const not = pick('', 'NOT ');
    if (type !== 'bool') return `(${select([type], outer, 1, 'one row')})`;
    const compared = dice.pick(TYPES);
    return oneOf(
      () => `(${not}EXISTS (${query([compared], outer, 1)}))`,
      () => `(${leaf(compared, outer)} ${not}IN (${query([compared], outer, 1)}))`,
      () =>
        `(${leaf(compared, outer)} ${dice.pick(COMPARISONS)} ${pick('ANY', 'ALL')} (${query([compared], outer, 1)}))`,
    );
  }

  function source(outer: Column[], depth: number) {
    const alias = `r${aliases++}`;
    if (depth <= 0 || dice.chance(0.8)) {
      const columns = Object.entries(COLUMNS).map(([name, type]) => ({ sql: `${alias}.${name}`, type }));
      return { sql: `${pick('t', 't', 'u', 'u', 'u', 'v', 'v', pick('v', 'e'))} ${alias}`, columns };
    }
    const types = ['int' as const, ...some(1, 3, () => dice.pick(TYPES))];
    const inner = query(types, outer, depth - 1);
    const sql = `${outer.length > 0 ? 'LATERAL ' : ''}(${pick(inner, `WITH w AS (${inner}) SELECT * FROM w`)}) ${alias}`;
    return { sql, columns: types.map((type, n) => ({ sql: `${alias}.c${n}`, type })) };
  }

  function from(outer: Column[], depth: number) {
    let { sql, columns } = source(outer, depth);
    const links: string[] = [];
    let isListed = false;
    for (let joins = pick(0, 0, 1, depth); joins > 0; joins--) {
      const how = isListed
        ? ','
        : pick(',', 'JOIN', 'LEFT JOIN', ...(outer.length > 0 ? [] : ['RIGHT JOIN', 'FULL JOIN']));
      const next = source(how === ',' && dice.chance(0.5) ? columns : [], depth);
      const conditions = [
        link(columns, next.columns),
        ...some(0, 1, () => value('bool', [...columns, ...next.columns], 1, false)),
      ];
      isListed = how === ',';
      if (isListed) links.push(...conditions);
      sql += ` ${how} ${next.sql}${isListed ? '' : ` ON ${conditions.join(' AND ')}`}`;
      columns = [...columns, ...next.columns];
    }
    return { sql, columns, links };
  }

  /** It reads a column of its own query, since it would else belong to an outer one. */
  function aggregate(type: Type, columns: Column[], windowed = false) {
    const own = columns.filter((column) => column.type === type);
    if (own.length === 0) return `max(CASE WHEN ${columns[0].sql} IS NOT NULL THEN ${literal(type)} END)`;
    const argument = () =>
      pick(dice.pick(own).sql, `coalesce(${dice.pick(own).sql}, ${value(type, columns, 1, false)})`);
    const call = oneOf(
      () => `${type === 'bool' ? pick('bool_and', 'bool_or') : pick('min', 'max')}(${argument()})`,
      ...(['int', 'decimal', 'float'].includes(type)
        ? [() => `sum(${windowed ? '' : pick('', '', 'DISTINCT ')}${argument()})`]
        : []),
      ...(type === 'int'
        ? [() => 'count(*)', () => `count(${windowed ? '' : pick('', 'DISTINCT ')}${dice.pick(columns).sql})`]
        : []),
    );
    return call + maybe(0.2, () => ` FILTER (WHERE ${value('bool', columns, 1, false)})`);
  }

  const direction = () => `${pick('', ' DESC')}${pick('', '', ' NULLS FIRST', ' NULLS LAST')}`;

  /** Rows that tie in every column are alike, so it does not matter which comes first, if there is one window. */
  function window(type: Type, columns: Column[]) {
    const partition = maybe(0.6, () => `PARTITION BY ${dice.pick(columns).sql}`);
    const total = `ORDER BY ${dice.shuffle(columns, ({ sql }) => sql).map(({ sql }) => sql + direction())}`;
    const tied = `ORDER BY ${dice.pick(columns.filter((column) => column.type === 'int')).sql}${direction()}`;
    const frame = (unit: string) => {
      const edges = [
        'UNBOUNDED PRECEDING',
        '3 PRECEDING',
        '1 PRECEDING',
        'CURRENT ROW',
        '1 FOLLOWING',
        '2 FOLLOWING',
        'UNBOUNDED FOLLOWING',
      ];
      const start = dice.int(0, 5);
      return `${unit} BETWEEN ${edges[start]} AND ${edges[dice.int(Math.max(start, 1), 6)]}`;
    };
    const x = leaf(type, columns);
    return oneOf(
      () =>
        `${aggregate(type, columns, true)} OVER (${partition} ${pick('', tied, `${total} ${frame('ROWS')}`, `${tied} ${frame(pick('RANGE', 'GROUPS'))}`)})`,
      () =>
        `${pick(`first_value(${x})`, `last_value(${x})`, `nth_value(${x}, 2)`)} OVER (${partition} ${total} ${pick('', frame('ROWS'))})`,
      () => `${pick('lag', 'lead')}(${x}${pick('', ', 2', `, 1, ${literal(type)}`)}) OVER (${partition} ${total})`,
      ...(type === 'int'
        ? [
            () => `${pick('rank()', 'dense_rank()')} OVER (${partition} ${tied})`,
            () => `${pick('row_number()', 'ntile(3)')} OVER (${partition} ${total})`,
          ]
        : []),
    );
  }

  function select(types: Type[], outer: Column[], depth: number, wanted?: 'one row') {
    const { sql, columns, links } = from(outer, depth);
    const visible = dice.chance(0.3) ? [...columns, ...outer] : columns;
    const correlation = outer.length > 0 ? some(pick(0, 1, 1), 2, () => link(outer, columns)) : [];
    const where = [...links, ...correlation, ...some(0, 1, () => value('bool', visible, 2))];
    const shape = pick('rows', 'rows', 'groups', 'total', wanted ? 'total' : 'window');
    let clauses = `FROM ${sql}${where.length > 0 ? ` WHERE ${where.join(' AND ')}` : ''}`;
    let items: string[];
    if (shape === 'groups' || shape === 'total') {
      const keys = shape === 'total' ? [] : some(1, 2, () => dice.pick(columns));
      const results = [...keys, ...[...types, 'int' as const].map((type) => ({ type, sql: aggregate(type, columns) }))];
      items = types.map((type, n) => (n === 0 && shape === 'total' ? results[0].sql : value(type, results, 1, false)));
      clauses +=
        keys.length > 0
          ? ` GROUP BY ${outer.length === 0 ? pick('', '', 'ROLLUP', 'CUBE') : ''}(${keys.map((key) => key.sql)})`
          : '';
      clauses += maybe(
        0.25,
        () => ` HAVING ${pick(value('bool', results, 1, false), `count(*) > 1 OR ${value('bool', keys, 2)}`)}`,
      );
    } else
      items = types.map((type, n) =>
        shape === 'window' && n === types.length - 1 ? window(type, columns) : value(type, visible, 2),
      );
    const order = `ORDER BY ${types.map((_, n) => pick(`${n + 1}`, `c${n}`) + direction())}`;
    const limit = wanted
      ? shape === 'total'
        ? ''
        : ` ${order} LIMIT 1`
      : maybe(0.2, () => ` ${order} LIMIT ${dice.int(0, 5)} OFFSET ${dice.int(0, 2)}`);
    return `SELECT ${maybe(0.15, () => 'DISTINCT ')}${items.map((item, n) => `${item} AS c${n}`).join(', ')} ${clauses}${limit}`;
  }

  function query(types: Type[], outer: Column[], depth: number) {
    const arm = () => select(types, outer, depth);
    return dice.chance(0.85)
      ? arm()
      : `(${arm()}) ${pick('UNION', 'INTERSECT', 'EXCEPT')}${pick('', ' ALL')} (${arm()})`;
  }

  return query(
    some(1, 4, () => dice.pick(TYPES)),
    [],
    2,
  );
}
