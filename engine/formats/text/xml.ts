import { Parser } from 'htmlparser2';

export type Attributes = Readonly<Record<string, string | undefined>>;

/** Element names come without their namespace prefix, since writers choose it freely. */
export interface XmlHandler {
  open(name: string, attributes: Attributes): void;
  close?(name: string): void;
  text?(text: string): void;
}

/** A parser that takes any run of XML, in parts. It expands no entity that a document defines. */
export function xmlParser(handler: XmlHandler): Parser {
  const local = (name: string): string => name.slice(name.indexOf(':') + 1);
  return new Parser(
    {
      onopentag: (name, attributes) => handler.open(local(name), attributes),
      onclosetag: (name) => handler.close?.(local(name)),
      ontext: (text) => handler.text?.(text),
    },
    { xmlMode: true },
  );
}

/** Collects the text of a cell or a shared string: its `<t>` runs and its `<v>`, without phonetic readings. */
export class CellText implements XmlHandler {
  #text = '';
  #isWanted = false;
  #isPhonetic = false;

  open(name: string): void {
    if (name === 'rPh') this.#isPhonetic = true;
    this.#isWanted = (name === 't' || name === 'v') && !this.#isPhonetic;
  }

  close(name: string): void {
    if (name === 'rPh') this.#isPhonetic = false;
    this.#isWanted = false;
  }

  text(text: string): void {
    if (this.#isWanted) this.#text += text;
  }

  /** Gives the text so far and starts anew. Workbooks write what XML cannot hold as `_x000D_`. */
  take(): string {
    const text = this.#text;
    this.#text = '';
    if (!text.includes('_x')) return text;
    return text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
  }
}
