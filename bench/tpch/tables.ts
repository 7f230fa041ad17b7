/**
 * TPC-H's eight tables, as DuckDB SELECTs that follow the specification's rules for sizes, keys and distributions.
 * Values come from hashes, so every run has the same rows. They are not those of the official generator.
 */

export const LINE_ITEMS_AT_SCALE_1 = 6_000_000;

const words = (text: string): string[] => text.split(/\s*,\s*/);

const REGIONS = words('AFRICA, AMERICA, ASIA, EUROPE, MIDDLE EAST');
const NATIONS =
  words(`ALGERIA, ARGENTINA, BRAZIL, CANADA, EGYPT, ETHIOPIA, FRANCE, GERMANY, INDIA, INDONESIA, IRAN, IRAQ,
  JAPAN, JORDAN, KENYA, MOROCCO, MOZAMBIQUE, PERU, CHINA, ROMANIA, SAUDI ARABIA, VIETNAM, RUSSIA, UNITED KINGDOM,
  UNITED STATES`);
const REGION_OF_NATION = '0111403322442400012342331';
const COLORS = `almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished
  chartreuse chiffon chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab firebrick floral forest
  frosted gainsboro ghost goldenrod green grey honeydew hot indian ivory khaki lace lavender lawn lemon light lime linen
  magenta maroon medium metallic midnight mint misty moccasin navajo navy olive orange orchid pale papaya peach peru
  pink plum powder puff purple red rose rosy royal saddle salmon sandy seashell sienna sky slate smoke snow spring steel
  tan thistle tomato turquoise violet wheat white yellow`.split(/\s+/);
const PROSE = `special pending unusual express requests packages accounts deposits foxes ideas sleep wake haggle nag
  quickly slyly carefully final bold even regular ironic above after among`.split(/\s+/);

const CURRENT_DATE = "DATE '1995-06-17'";

/** A whole number from `low` to `high`, fixed by the row's `id` and the name of what is drawn. */
function random(draw: string, low: number, high: number): string {
  return `(${low} + (hash(id::VARCHAR || '${draw}') % ${high - low + 1})::INTEGER)`;
}

function listOf(choices: readonly string[]): string {
  return `[${choices.map((text) => `'${text}'`).join(', ')}]`;
}

/** One word from each list. */
function phrase(draw: string, ...lists: readonly (readonly string[])[]): string {
  return lists.map((list, n) => `${listOf(list)}[${random(draw + n, 1, list.length)}]`).join(" || ' ' || ");
}

const comment = (draw: string, length: number): string => phrase(draw, ...Array(length).fill(PROSE));
const money = (cents: string): string => `((${cents}) * 0.01)::DECIMAL(15, 2)`;
const numbered = (prefix: string, number = 'id'): string => `'${prefix}#' || lpad(${number}::VARCHAR, 9, '0')`;
const ids = (count: number): string => `(SELECT range::INTEGER + 1 AS id FROM range(${count}))`;
const retailCents = (part: string): string => `(90000 + ${part} // 10 % 20001 + 100 * (${part} % 1000))`;

/** The columns that a supplier and a customer both have. */
function party(prefix: string, title: string): string {
  const nation = random(`${prefix} nation`, 0, 24);
  return `${numbered(title)} AS ${prefix}_name, md5(id || '${prefix}')[1:${random('address', 10, 32)}] AS ${prefix}_address,
    ${nation} AS ${prefix}_nationkey,
    concat_ws('-', ${nation} + 10, ${random('area', 100, 999)}, ${random('exchange', 100, 999)}, ${random('line', 1000, 9999)}) AS ${prefix}_phone,
    ${money(random(`${prefix} balance`, -99_999, 999_999))} AS ${prefix}_acctbal`;
}

/** Each table's SELECT, in an order in which they can be made: `orders` totals `lineitem`. */
export function tpchTables(scale: number): Record<string, string> {
  const [suppliers, parts, customers, orders] = [10_000, 200_000, 150_000, 1_500_000].map((rows) =>
    Math.max(100, Math.round(rows * scale)),
  );
  const supplierOf = (part: string, nth: string): string =>
    `((${part} + ${nth} * (${suppliers >> 2} + (${part} - 1) // ${suppliers})) % ${suppliers} + 1)::INTEGER`;
  const orderDates = `(SELECT id, ((id // 8) * 32 + id % 8)::INTEGER AS o_orderkey,
    DATE '1992-01-01' + ${random('ordered', 0, 2405)} AS o_orderdate, ${random('lines', 1, 7)} AS lines FROM ${ids(orders)})`;
  // A third of the customers place no order.
  const customer = `(${random('customer', 0, Math.floor(customers / 3) - 1)} * 3 + ${random('of three', 1, 2)})`;
  return {
    region: `SELECT id - 1 AS r_regionkey, ${listOf(REGIONS)}[id] AS r_name, ${comment('region', 8)} AS r_comment FROM ${ids(5)}`,
    nation: `SELECT id - 1 AS n_nationkey, ${listOf(NATIONS)}[id] AS n_name,
      '${REGION_OF_NATION}'[id]::INTEGER AS n_regionkey, ${comment('nation', 8)} AS n_comment FROM ${ids(25)}`,
    supplier: `SELECT id AS s_suppkey, ${party('s', 'Supplier')},
      CASE WHEN id % 2000 = 7 THEN 'Customer ' || ${comment('grievance', 2)} || ' Complaints' ELSE ${comment('supplier', 8)} END AS s_comment
      FROM ${ids(suppliers)}`,
    customer: `SELECT id AS c_custkey, ${party('c', 'Customer')},
      ${phrase('segment', words('AUTOMOBILE, BUILDING, FURNITURE, MACHINERY, HOUSEHOLD'))} AS c_mktsegment,
      ${comment('customer', 9)} AS c_comment FROM ${ids(customers)}`,
    part: `SELECT id AS p_partkey, ${phrase('name', ...Array(5).fill(COLORS))} AS p_name,
      'Manufacturer#' || ${random('maker', 1, 5)} AS p_mfgr, 'Brand#' || ${random('maker', 1, 5)} || ${random('brand', 1, 5)} AS p_brand,
      ${phrase('type', words('STANDARD, SMALL, MEDIUM, LARGE, ECONOMY, PROMO'), words('ANODIZED, BURNISHED, PLATED, POLISHED, BRUSHED'), words('TIN, NICKEL, BRASS, STEEL, COPPER'))} AS p_type,
      ${random('size', 1, 50)} AS p_size,
      ${phrase('container', words('SM, LG, MED, JUMBO, WRAP'), words('CASE, BOX, BAG, JAR, PKG, PACK, CAN, DRUM'))} AS p_container,
      ${money(retailCents('id'))} AS p_retailprice, ${comment('part', 2)} AS p_comment FROM ${ids(parts)}`,
    partsupp: `SELECT (id + 3) // 4 AS ps_partkey, ${supplierOf('ps_partkey', '(id % 4)')} AS ps_suppkey,
      ${random('available', 1, 9999)} AS ps_availqty, ${money(random('cost', 100, 100_000))} AS ps_supplycost,
      ${comment('offer', 15)} AS ps_comment FROM ${ids(4 * parts)}`,
    lineitem: `SELECT o_orderkey AS l_orderkey, ${random('part', 1, parts)} AS l_partkey,
      ${supplierOf('l_partkey', random('supplier', 0, 3))} AS l_suppkey, l_linenumber,
      ${random('quantity', 1, 50)}::DECIMAL(15, 2) AS l_quantity,
      ${money(`${random('quantity', 1, 50)} * ${retailCents('l_partkey')}`)} AS l_extendedprice,
      ${money(random('discount', 0, 10))} AS l_discount, ${money(random('tax', 0, 8))} AS l_tax,
      o_orderdate + ${random('shipped', 1, 121)} AS l_shipdate, o_orderdate + ${random('committed', 30, 90)} AS l_commitdate,
      l_shipdate + ${random('received', 1, 30)} AS l_receiptdate,
      CASE WHEN l_receiptdate <= ${CURRENT_DATE} THEN ${phrase('returned', ['R', 'A'])} ELSE 'N' END AS l_returnflag,
      CASE WHEN l_shipdate > ${CURRENT_DATE} THEN 'O' ELSE 'F' END AS l_linestatus,
      ${phrase('instruction', words('DELIVER IN PERSON, COLLECT COD, NONE, TAKE BACK RETURN'))} AS l_shipinstruct,
      ${phrase('mode', words('REG AIR, AIR, RAIL, SHIP, TRUCK, MAIL, FOB'))} AS l_shipmode, ${comment('line', 4)} AS l_comment
      FROM (SELECT o_orderkey, o_orderdate, l_linenumber::INTEGER AS l_linenumber, id * 8 + l_linenumber AS id
        FROM (SELECT *, unnest(range(1, lines + 1)) AS l_linenumber FROM ${orderDates}))`,
    orders: `SELECT o_orderkey, ${customer} AS o_custkey, o_orderstatus, o_totalprice, o_orderdate,
      ${phrase('priority', words('1-URGENT, 2-HIGH, 3-MEDIUM, 4-NOT SPECIFIED, 5-LOW'))} AS o_orderpriority,
      ${numbered('Clerk', random('clerk', 1, Math.ceil(suppliers / 10)))} AS o_clerk, 0 AS o_shippriority, ${comment('order', 6)} AS o_comment
      FROM ${orderDates} JOIN (
        SELECT l_orderkey, CASE WHEN min(l_linestatus) = max(l_linestatus) THEN min(l_linestatus) ELSE 'P' END AS o_orderstatus,
          sum(l_extendedprice * (1 + l_tax) * (1 - l_discount))::DECIMAL(15, 2) AS o_totalprice FROM lineitem GROUP BY 1
      ) ON l_orderkey = o_orderkey ORDER BY o_orderkey`,
  };
}
