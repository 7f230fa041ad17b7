import { scaleOf } from '../../../engine/types/convert.ts';
import { BOOL, INT64, STRING } from '../../../engine/types/data-type.ts';
import { literalOf } from '../literals.ts';
import { call, infix, type Term, term } from '../term.ts';
import { smallInt } from './numbers.ts';
import type { Picker, Rule, Rules } from './picker.ts';

const PIECES = ['a', 'b', 'ab', 'A', ',', 'é', '😀', '1'];
const LIKE_PATTERNS = ['a%', '%b', '_', '%a_', '_😀_', '%', 'a,b', '%1%'];
const REGULAR_EXPRESSIONS = ['a.*', '[a-b]+', '.', '\\d+', 'a|b', '.*😀.*'];

function oneOf(pick: Picker, texts: readonly string[]): Term {
  return literalOf(STRING, pick.dice.pick(texts));
}

function piece(pick: Picker): Term {
  return pick.dice.chance(0.7) ? oneOf(pick, PIECES) : pick.term('string');
}

/** A function of a text and more arguments, which DuckDB has under some name. */
function direct(type: Term['type'], name: string, sqlName: string, more: (pick: Picker) => Term[] = () => []): Rule {
  return (pick) => {
    const args = [pick.term('string'), ...more(pick)];
    // DuckDB may have folded a text to a null of no type.
    const typed = args.map(({ type: { kind }, sql }) => (kind === 'string' ? `(${sql})::VARCHAR` : sql));
    return call(type, name, args, `${sqlName}(${typed})`);
  };
}

const textOrInt = (pick: Picker): Term => pick.term('string', 'int');

export const textRules: Rules = {
  string: [
    direct(STRING, 'upper', 'upper'),
    direct(STRING, 'toLowerCase', 'lower'),
    direct(STRING, 'replace', 'replace', (pick) => [oneOf(pick, PIECES), piece(pick)]),
    direct(STRING, 'trim', 'trim'),
    (pick) => {
      const [a, b] = pick.dice.chance(0.5) ? [pick.term('string'), textOrInt(pick)] : [textOrInt(pick), piece(pick)];
      return infix(STRING, a, '+', b, `${a.sql}::VARCHAR || ${b.sql}::VARCHAR`);
    },
    (pick) => {
      const args = [pick.term('string'), pick.term('string', 'int', 'bool')];
      return call(STRING, 'concat', args, `concat(${args.map((arg) => arg.sql)})`);
    },
    (pick) => {
      const [a, from, length] = [pick.term('string'), pick.dice.int(0, 3), pick.dice.int(0, 3)];
      return call(STRING, 'substring', [a, from, from + length], `substring(${a.sql}, ${from + 1}, ${length})`);
    },
    (pick) => {
      const [a, width, fill] = [pick.term('string'), smallInt(pick, 0, 6), oneOf(pick, ['0', '😀'])];
      const [name, sqlName] = pick.dice.pick([
        ['padStart', 'lpad'],
        ['padEnd', 'rpad'],
      ]);
      const padded = `${sqlName}(v, greatest(length(v), ${width.sql})::INTEGER, ${fill.sql})`;
      return call(STRING, name, [a, width, fill], `invoke(lambda v: ${padded}, ${a.sql})`);
    },
    (pick) => {
      const args = [pick.term('string'), oneOf(pick, ['[a-b]+', '\\d', '😀']), oneOf(pick, PIECES)];
      return call(STRING, 'regexReplace', args, `regexp_replace(${args.map((arg) => arg.sql)}, 'g')`);
    },
    (pick) => {
      const [a, index] = [pick.term('string'), pick.dice.int(0, 2)];
      return call(STRING, 'charAt', [a, index], `nullif(substring(${a.sql}, ${index + 1}, 1), '')`);
    },
    (pick) => {
      const args = [pick.term('string'), oneOf(pick, ['[a-b]+', '\\d+', '.😀'])];
      return call(STRING, 'regexExtract', args, `nullif(regexp_extract(${args.map((arg) => arg.sql)}), '')`);
    },
    (pick) => {
      const [a, index] = [pick.term('string'), pick.dice.int(0, 1)];
      return term(STRING, `split(${a.formula}, ',')[${index}]`, `string_split(${a.sql}, ',')[${index + 1}]`);
    },
    (pick) => {
      const a = pick.term('decimal');
      const scale = scaleOf(a.type);
      const sql = `(${a.sql}::DECIMAL(38, 0) * 1e-${scale}::DECIMAL(${scale + 1}, ${scale}))::VARCHAR`;
      return term(STRING, `((String) ${a.formula})`, sql);
    },
    (pick) => {
      const a = pick.term('int', 'bool', 'date');
      const sql = a.type.kind === 'date' ? `midnight(${a.sql})::DATE` : a.sql;
      return term(STRING, `((String) ${a.formula})`, `${sql}::VARCHAR`);
    },
    (pick) => {
      const struct = pick.term('struct');
      return term(STRING, `${struct.formula}.s`, `struct_extract(${struct.sql}, 's')`);
    },
  ],
  int: [
    direct(INT64, 'length', 'length'),
    (pick) => {
      const a = pick.term('string');
      // DuckDB rounds text with a fraction, which is no integer to Bodkin or PostgreSQL.
      const sql = `invoke(lambda v: CASE WHEN NOT regexp_matches(v, '[.][0-9]*[1-9]') THEN try_cast(v AS TINYINT) END, ${a.sql})`;
      return call({ kind: 'int', bits: 8, signed: true }, 'tryCast', [a, "'int8'"], sql);
    },
    (pick) => {
      const [a, b] = [pick.term('string'), piece(pick)];
      return call(INT64, 'indexOf', [a, b], `strpos(${a.sql}, ${b.sql}) - 1`);
    },
    (pick) => {
      const a = pick.term('string');
      const parsed = `CASE WHEN regexp_full_match(v, '-?\\d{1,18}') THEN v::BIGINT END`;
      const formula = `(matches(${a.formula}, '-?\\d{1,18}') ? parseLong(${a.formula}) : null)`;
      return term(INT64, formula, `invoke(lambda v: ${parsed}, ${a.sql})`);
    },
  ],
  bool: [
    direct(BOOL, 'contains', 'contains', (pick) => [piece(pick)]),
    direct(BOOL, 'startsWith', 'starts_with', (pick) => [piece(pick)]),
    direct(BOOL, 'endsWith', 'ends_with', (pick) => [piece(pick)]),
    direct(BOOL, 'matches', 'regexp_full_match', (pick) => [oneOf(pick, REGULAR_EXPRESSIONS)]),
    (pick) => {
      const [a, pattern, name] = [pick.term('string'), oneOf(pick, LIKE_PATTERNS), pick.dice.pick(['like', 'ilike'])];
      return call(BOOL, name, [a, pattern], `${a.sql} ${name} ${pattern.sql}`);
    },
    (pick) => {
      const a = pick.term('string');
      return call(BOOL, 'isEmpty', [a], `${a.sql} = ''`);
    },
  ],
};
