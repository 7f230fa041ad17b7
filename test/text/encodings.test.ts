import { expect, test } from 'vitest';
import { read, refusal } from './support.ts';

/** A file with a row for each word, in a code page of one or two bytes a character. */
function encoded(words: string, encoding: string, filler = '') {
  const bytesOf = new Map<string, number[]>();
  const decoder = new TextDecoder(encoding);
  for (let code = 0xffff; code > 0; code = code === 0x8100 ? 0xff : code - 1) {
    const bytes = code > 0xff ? [code >> 8, code & 0xff] : [code];
    bytesOf.set(decoder.decode(Uint8Array.from(bytes), { stream: true }) + decoder.decode(), bytes);
  }
  const text = `name,n\n${filler}${words.replaceAll(' ', ',1\n')},1\n`;
  return Uint8Array.from([...text].flatMap((letter) => bytesOf.get(letter) ?? []));
}

test.each([
  ['windows-1252', 'Muñoz Cádiz Ibáñez Logroño Madrid Sevilla'],
  ['windows-1252', 'Hélène Noël Nîmes cœur Besançon'],
  ['windows-1252', 'São Simões Conceição'],
  ['windows-1252', 'Škoda McDonald Île-de-France créé\xa0» 5m² Acme® Temp°C N°Client m²K'],
  ['windows-1252', 'Müller Straße Åsa'],
  ['windows-1252', 'Cádiz'],
  ['windows-1252', 'costs £3 at 20°C it’s said'],
  ['shift_jis', '東京都 大阪府 さっぽろ Tokyo Osaka Sapporo'],
])('recognizes %s in %s', async (encoding, words) => {
  expect((await read('csv', encoded(words, encoding))).values[0]).toEqual(words.split(' '));
});

test.each([
  ['windows-1250', 'Kraków Wrocław Poznań'],
  ['windows-1250', 'Novák Dvořák'],
  ['windows-1250', 'Kovács Pécs Petőfi Nyíregyháza'],
  ['windows-1250', 'Petrović Babić'],
  ['windows-1250', 'Bucureşti Iaşi'],
  ['windows-1251', 'Москва Омск'],
  ['windows-1251', 'Иван Юрий Олег'],
  ['windows-1254', 'İstanbul Yılmaz Doğan'],
  ['windows-1257', 'Klaipėda Panevėžys Šiauliai'],
  ['windows-1257', 'Rīga Liepāja'],
  ['gb18030', '北京 上海 广州 Beijing Shanghai Guangzhou'],
  ['euc-kr', '서울 부산 대구'],
  ['big5', '台北 高雄 台中'],
  ['macintosh', 'Genève Besançon Orléans'],
  ['macintosh', 'Köln Müller Jäger'],
  ['macintosh', 'Søren Kjær'],
  ['windows-1254', 'Barbarosoğlu'],
  ['windows-1252', 'Þór Guðrún Sigurður'],
])('refuses %s until it is named: %s', async (encoding, words) => {
  const file = encoded(words, encoding);
  expect((await refusal('csv', file)).message).toContain('?encoding=');
  expect((await read('csv', file, { query: `encoding=${encoding}` })).values[0]).toEqual(words.split(' '));
});

test("refuses the DOS pages, in which letters are windows-1252's punctuation", async () => {
  expect((await refusal('csv', Buffer.from('a\nK\x94ln\n', 'latin1'))).message).toContain(
    "windows-1252 if 'K”ln' is meant",
  );
});

test('shows a word as it may be meant, though it comes long after the first accent', async () => {
  const file = encoded('Wrocław', 'windows-1250', 'Kraków,1\n'.repeat(150_000));
  expect((await refusal('csv', file)).message).toContain("?encoding=windows-1250 if 'Wrocław' is meant");
});

test('finds the encoding of a file that starts with a megabyte of ASCII', async () => {
  const { values } = await read('csv', encoded('café', 'windows-1252', 'plain,1\n'.repeat(150_000)));
  expect(values[0].at(-1)).toBe('café');
});

test('refuses a stray byte in UTF-8 with its line, and keeps a replacement character that was written', async () => {
  const file = Buffer.concat([Buffer.from('a\ncaf\xe9\n', 'latin1'), Buffer.from('Köln\nZürich\n')]);
  expect(await refusal('csv', file)).toMatchObject({ code: 'invalid_file', line: 2 });
  expect((await read('csv', 'a\ncaf\ufffd\n')).rows).toEqual([['caf\ufffd']]);
});

test('takes the encoding from the option or the content type', async () => {
  const file = Buffer.from('a\n\xa3\xf3d\x9f', 'latin1');
  expect((await read('csv', file, { query: 'encoding=windows-1250' })).rows).toEqual([['Łódź']]);
  expect((await read('csv', file, { contentType: 'text/csv; charset=cp1250' })).rows).toEqual([['Łódź']]);
  expect(await refusal('csv', file, { query: 'encoding=utf-8' })).toMatchObject({ code: 'invalid_file', line: 2 });
  expect(await refusal('csv', file, { query: 'encoding=morse' })).toMatchObject({ code: 'invalid_request' });
});

test('a byte order mark outranks the encoding that was named', async () => {
  const { names, rows } = await read('csv', '\ufeffa\nKöln', { query: 'encoding=windows-1250' });
  expect([names, rows]).toEqual([['a'], [['Köln']]]);
});
