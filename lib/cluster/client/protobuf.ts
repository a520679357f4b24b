const magic = Buffer.from("k8s\0");
const wire = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 };

/** Recent texts, by a hash of their bytes. Nodes repeat most labels, and comparing is cheaper than decoding. */
const recentTexts = new Array<string>(1024).fill("");

/** A cursor over one protobuf message. Fields that the caller passes over are never decoded or copied. */
export class Fields {
  /** The number of the present field. */
  number = 0;
  /** Its value, where it is an integer or a boolean. */
  integer = 0;
  readonly #buffer: Buffer;
  readonly #end: number;
  #start = 0;
  #position: number;

  constructor(buffer: Buffer, start: number, end: number) {
    this.#buffer = buffer;
    this.#position = start;
    this.#end = end;
  }

  next(): boolean {
    if (this.#position === this.#end) return false;
    const tag = this.#varint();
    const type = tag & 7;
    this.number = tag >>> 3;
    let length = 0;
    if (type === wire.bytes) length = this.#varint();
    else if (type === wire.varint) this.integer = this.#varint();
    else if (type === wire.fixed64) length = 8;
    else if (type === wire.fixed32) length = 4;
    else throw malformed();
    this.#start = this.#position;
    this.#position += length;
    if (!(this.#position <= this.#end)) throw malformed();
    return true;
  }

  /** Moves to the next field with this number. */
  seek(number: number): boolean {
    while (this.next()) if (this.number === number) return true;
    return false;
  }

  text(): string {
    const [buffer, start, end] = [this.#buffer, this.#start, this.#position];
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (buffer[at] as number)) | 0;
    const slot = hash & (recentTexts.length - 1);
    const recent = recentTexts[slot] as string;
    if (spellsInAscii(recent, buffer, start, end)) return recent;
    recentTexts[slot] = buffer.toString("utf8", start, end);
    return recentTexts[slot];
  }

  message(): Fields {
    return new Fields(this.#buffer, this.#start, this.#position);
  }

  /** Fields 1 and 2 of the present message as text: a map entry, a condition or an address. */
  pair(): [string, string] {
    const pair: [string, string] = ["", ""];
    for (const fields = this.message(); fields.next(); ) {
      if (fields.number === 1 || fields.number === 2) pair[fields.number - 1] = fields.text();
    }
    return pair;
  }

  #varint(): number {
    let value = 0;
    for (let scale = 1; this.#position < this.#end; scale *= 128) {
      const byte = this.#buffer[this.#position++] as number;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw malformed();
  }
}

function spellsInAscii(text: string, buffer: Buffer, start: number, end: number): boolean {
  if (text.length !== end - start) return false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 127 || code !== buffer[start + at]) return false;
  }
  return true;
}

export function isProtobuf(body: Buffer): boolean {
  return magic.equals(body.subarray(0, magic.length));
}

/** The object inside the API server's envelope (`runtime.Unknown`), if it is of this kind. */
export function unwrap(body: Buffer, kind: string): Fields | undefined {
  const envelope = new Fields(body, magic.length, body.length);
  return envelope.seek(1) && envelope.pair()[1] === kind && envelope.seek(2) ? envelope.message() : undefined;
}

export function decodeStatusMessage(body: Buffer): string | undefined {
  const status = unwrap(body, "Status");
  return status?.seek(3) ? status.text() : undefined;
}

function malformed(): Error {
  return new Error("the server's protobuf answer is malformed or cut short");
}
