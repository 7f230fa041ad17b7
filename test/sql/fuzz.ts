import { BodkinError } from '../../engine/errors.ts';
import { Dice } from '../support/dice.ts';
import { RANDOM_TABLES, randomSql } from './random-sql.ts';
import { openBoth } from './support.ts';

const STRAYS =
  `NULL * ( ) , . ' " $1 $x $9 -- /* ; 0 -1 1e999 9223372036854775808 '' 'x' '😀' é \u0001 \ud800 \\ DISTINCT ALL NOT OVER ()
  count(*) sum(a) rank()OVER() a s d p (SELECT(1)) ROW() ARRAY[] [1] ::interval ::numeric ::text ::time ::date || ~ ^ DEFAULT
  now() x'ff' LATERAL constructor __proto__ lag ntile split_part to_char date_bin lowerBin split ema first timezone`.split(
    /\s+/,
  );

/** Runs damaged statements. Gives those that end in neither an answer nor a clean error. */
export async function fuzz(first: number, count: number) {
  const both = await openBoth(RANDOM_TABLES, 10);
  const faults: string[] = [];
  let answered = 0;
  for (let seed = first; seed < first + count; seed++) {
    const dice = new Dice(`fuzz/${seed}`);
    const tokens = randomSql(seed).match(/'[^']*'|[\w.]+|::|[<>=|]+|\S/g) as string[];
    for (let changes = dice.int(1, 2); changes > 0; changes--) {
      const at = dice.int(0, tokens.length - 1);
      // A token of the same sort is the likelier to get past the parser.
      const sortOf = (token: string) => [/^r\d+\.|^\d|^'/, /^[a-z]/, /^[A-Z]/].findIndex((sort) => sort.test(token));
      const alike = dice.pick(tokens.filter((token) => sortOf(token) === sortOf(tokens[at])));
      tokens.splice(
        at,
        dice.pick([0, 1, 1, 1, 1]),
        dice.pick([alike, alike, dice.pick(STRAYS), dice.pick(STRAYS), '']),
      );
    }
    const sql = tokens.join(' ');
    try {
      await both.run(sql, { 1: 2, x: ['a', null] });
      answered++;
    } catch (error) {
      if (!(error instanceof BodkinError) || error.code === 'internal')
        faults.push(`Fuzz ${seed}: ${(error as Error).stack}\n${sql}`);
    }
  }
  return { answered, faults };
}
