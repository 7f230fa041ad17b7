import { beforeAll, describe, expect, test } from 'vitest';
import { keysFor, putFormulas, read, valueFor, withOrders } from './support.ts';

let api: Awaited<ReturnType<typeof withOrders>>;
beforeAll(async () => {
  api = await withOrders();
});

describe('$filter', () => {
  test.each<[string, number[]]>([
    ["region eq 'EU'", [0, 2]],
    ["region ne 'EU'", [1, 3]],
    ["not (region eq 'EU')", [1, 3]],
    ['region eq null', [3]],
    ['null ne region', [0, 1, 2]],
    ['not (price gt 15)', [0, 3]],
    ['(price gt 15) eq false', [0, 3]],
    ['price gt null', []],
    ['qty eq Net_Sales_EUR', [0, 1, 2, 3]],
    ['qty ge Net_Sales_EUR', [0, 1, 2, 3]],
    ['qty ne price', [0, 1, 2, 3]],
    ["region in ('US',null)", [1, 3]],
    ["not (region in ('US'))", [0, 2, 3]],
    ['region in ()', []],
    ["not contains(note,'c')", [0, 3]],
    ['price ne NaN and price lt INF and price gt -INF', [0, 1, 2]],
    ["qty eq 4 or region eq 'EU' and qty eq 1", [0, 3]],
    ['qty add 1 mul 2 eq 4', [1]],
    ['qty sub 1 sub 1 eq 0', [1]],
    ['-qty div 3 eq -1', [3]],
    ['qty divby 4 eq 0.5', [1]],
    ['qty mod 2 EQ 1', [0]],
    ['price eq 1.05e+1', [0]],
    ["note eq 'It''s'", [0]],
    ["startswith(tolower(note),'kö') or endswith(toupper(note),' C')", [2, 3]],
    ["length(note) eq 4 and indexof(note,'l') eq 2", [3]],
    ["substring(note,1,2) eq 'öl' or substring(note,2) eq 'c'", [2, 3]],
    ['concat(region,note) eq null', [1, 3]],
    ["trim(concat(' ',region)) eq 'US'", [1]],
    ['round(price) eq 11 and floor(price) eq 10 and ceiling(price) eq 11', [0]],
    ['day ge 2024-02-01', [1, 3]],
    ["day add duration'PT36H' eq 2024-02-01", [0]],
    ['totalseconds(day sub 2024-01-31) eq 86400', [1]],
    ['year(day) eq 2024 and month(day) eq 1 and day(day) eq 31', [0]],
    ['hour(placed) eq 23 and minute(placed) eq 30 and second(placed) eq 0', [0]],
    ['placed eq 2024-02-01T00:30+01:00', [0]],
    ['placed gt 2024-02-01T00:00:00.4999999Z', [1, 2]],
    ['placed ge 2024-02-01T00:00:00.5000000Z', [1, 2]],
    ['date(placed) eq day', [0, 1]],
    ['time(placed) eq 12:00', [2]],
    ['placed gt mindatetime() and placed lt maxdatetime() and placed lt now()', [0, 1, 2]],
    ["cast(qty,Edm.String) eq '2'", [1]],
    ['cast(price,Edm.Int32) eq 11', [0]],
    ['cast(price,Edm.Decimal) eq 10.5', [0]],
    ['cast(note,Edm.Int32) eq null', [0, 1, 2, 3]],
    ['note eq 01234567-89ab-cdef-0123-456789abcdef', []],
    ['RowId ge 2', [2, 3]],
    ['true', [0, 1, 2, 3]],
  ])('%s', async ($filter, keys) => {
    expect(await keysFor(api, 'orders', { $filter })).toEqual(keys);
  });

  test('takes parameter aliases, a plus that was not escaped, and a long chain of or', async () => {
    expect(await keysFor(api, 'orders', { $filter: 'region eq @r or qty eq @none', '@r': "'US'" })).toEqual([1, 2]);
    expect((await api.get('/odata/orders/$count?$filter=placed%20eq%202024-02-01T00:30:00+01:00')).text).toBe('1');
    const $filter = Array.from({ length: 1000 }, (_, n) => `qty eq ${n + 2}`).join(' or ');
    expect(await keysFor(api, 'orders', { $filter })).toEqual([1, 3]);
  });
});

test('$orderby puts nulls below every value, and keeps ties in order', async () => {
  expect(await keysFor(api, 'orders', { $orderby: 'region' })).toEqual([3, 0, 2, 1]);
  expect(await keysFor(api, 'orders', { $orderby: 'region desc,price mul -1 asc' })).toEqual([1, 2, 0, 3]);
});

test('$count ignores $skip and $top, and $select comes last', async () => {
  const options = { $filter: 'price gt 0', $orderby: 'price desc', $skip: '1', $top: '1', $count: 'true' };
  expect((await read(api, 'orders', { ...options, $select: 'note,Net_Sales_EUR,RowId' })).json).toEqual({
    '@odata.context': 'http://localhost/odata/$metadata#orders(note,Net_Sales_EUR,RowId)',
    '@odata.count': 3,
    value: [{ note: null, Net_Sales_EUR: 2, RowId: 1 }],
  });
  expect(await keysFor(api, 'orders', { $skip: '3' })).toEqual([3]);
  expect(await keysFor(api, 'orders', { $top: '0' })).toEqual([]);
  expect(await keysFor(api, 'orders', { $top: '9'.repeat(30), $select: '*' })).toEqual([0, 1, 2, 3]);
});

test('an entity is read by its key', async () => {
  expect((await read(api, 'orders(2)', { $select: 'price' })).json).toEqual({
    '@odata.context': 'http://localhost/odata/$metadata#orders(price)/$entity',
    price: 30,
  });
  const bare = await read(
    api,
    'orders(RowId=1)',
    { $select: 'qty' },
    { accept: 'application/json;odata.metadata=none' },
  );
  expect(bare.json).toEqual({ qty: 2 });
  expect((await read(api, 'orders(4)')).status).toBe(404);
  expect((await read(api, 'orders(qty=1)')).json.error.message).toMatch(/The key is "RowId"/);
});

describe('$apply', () => {
  test('filters, groups and aggregates before the other options', async () => {
    const $apply =
      'filter(RowId lt 3)/groupby((region),aggregate(price mul qty with sum as total,price with average as mean,$count as n))';
    expect((await read(api, 'orders', { $apply, $orderby: 'total desc', $count: 'true' })).json).toEqual({
      '@odata.context': 'http://localhost/odata/$metadata#orders(region,total,mean,n)',
      '@odata.count': 2,
      value: [
        { region: 'US', total: 40, mean: 20, n: 1 },
        { region: 'EU', total: 10.5, mean: 20.25, n: 2 },
      ],
    });
    expect((await read(api, 'orders/$count', { $apply, $filter: 'n gt 1' })).text).toBe('1');
  });

  test.each([
    ['groupby((region))/aggregate($count as n)', { n: 3 }],
    ['aggregate(region with countdistinct as n,day with min as a,qty with max as b)', { n: 2, a: '2024-01-31', b: 4 }],
    ['filter(false)/aggregate(qty with sum as total,$count as n)', { total: null, n: 0 }],
    ['compute(year(day) as y)/groupby((y),aggregate(qty with sum as q))/filter(y eq 2024)', { y: 2024, q: 3 }],
  ])('%s', async ($apply, row) => {
    expect(await valueFor(api, 'orders', { $apply })).toEqual([row]);
  });
});

test('values are written, and compared, as their Edm types say', async () => {
  await putFormulas(api, 'typed', {
    big: '9007199254740993',
    small: "cast(7, 'uint32')",
    money: "cast('0.10', 'decimal(30,2)')",
    far: "cast('-Infinity', 'float64')",
    bytes: "cast('???>>>', 'binary')",
    clock: "cast('2024-01-02T03:04:05', 'timestamp(s)')",
    span: "duration('90m')",
    list: "split('a,b', ',')",
    nothing: 'null',
  });
  const $filter = `big eq 9007199254740993 and money eq 0.1 and far eq -INF and bytes eq binary'Pz8_Pj4-'
    and clock eq 2024-01-02T04:04:05+01:00 and span eq duration'PT1H30M' and contains(list,'"b"') and nothing ne 'x'`;
  const rest = `"far":"-INF","bytes":"Pz8_Pj4-","clock":"2024-01-02T03:04:05Z","span":"PT1H30M","list":"[\\"a\\",\\"b\\"]","nothing":null`;
  expect((await read(api, 'typed', { $filter })).text).toContain(
    `[{"big":9007199254740993,"small":7,"money":0.10,${rest},"RowId":0}]`,
  );
  const asText = await read(api, 'typed', { $count: 'true' }, { accept: 'application/json;IEEE754Compatible=true' });
  expect(asText.headers.get('content-type')).toContain('IEEE754Compatible=true');
  expect(asText.json).toMatchObject({ '@odata.count': '1', value: [{ big: '9007199254740993', small: '7' }] });
});

test.each<[string, number, RegExp]>([
  ['orders?$expand=lines', 400, /"\$expand" is not supported/],
  ['orders?$fliter=true', 400, /Did you mean "\$filter"/],
  ['orders?filter=false', 400, /Did you mean "\$filter"/],
  ['orders?limit=1', 400, /no option "limit"/],
  ['orders?$top=1&$TOP=2', 400, /\$top: It is given twice/],
  ['orders?$top=-1', 400, /whole number/],
  ['orders?$count=yes', 400, /true or false/],
  ['orders?$format=atom', 406, /json/],
  ['orders?$skiptoken=abc', 400, /not one that this server gave/],
  ['orders?$filter=qty eq', 400, /In \$filter, at character 7: Expected a property/],
  ['orders?$filter=regoin eq 1', 400, /Did you mean "region"/],
  ['orders?$filter=qty', 400, /In \$filter/],
  ['orders?$filter=day eq 2024-02-30', 422, /2024-02-30/],
  ['orders?$filter=note add 1 eq 2', 400, /use concat/],
  ['orders?$filter=geo.length(note) eq 1', 400, /"geo.length" is not supported/],
  [`orders?$filter=${'('.repeat(5000)}`, 422, /levels of nesting/],
  [`orders?$filter=qty${' add 1'.repeat(5000)} eq 1`, 422, /levels of nesting/],
  [`orders?$filter=true${' ne (qty eq price)'.repeat(60)}`, 422, /at most/],
  ['orders?$select=*,nope', 400, /"nope"/],
  ['orders?$apply=topcount(2,qty)', 400, /Expected filter, compute, groupby or aggregate/],
  ['orders(1)?$filter=true', 400, /for one entity/],
  ['orders(1)/price', 404, /\$select/],
  ['orders/a/b', 404, /no such route/],
  ['missing', 404, /missing/],
  ['$metadata?$top=1', 400, /\$top/],
])('refusal %#', async (path, status, message) => {
  const reply = await api.get(`/odata/${path}`);
  expect([reply.status, reply.headers.get('odata-version')]).toEqual([status, '4.0']);
  expect(reply.json.error).toMatchObject({ code: expect.any(String), message: expect.stringMatching(message) });
});
