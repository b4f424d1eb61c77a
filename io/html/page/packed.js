// Reads the numbers and rows that model/tracks.cpp packs.

/** Seven bits to a byte, lowest first. */
export class NumberReader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  next() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte >= 128)) return value;
    }
  }

  signed() {
    const folded = this.next();
    return folded % 2 === 0 ? folded / 2 : -(folded + 1) / 2;
  }
}

/** A row is the one that followed the last four the time before, but for the fields that the stream names. */
export class RowReader {
  context = 0;

  /**
   * @param {Uint8Array} bytes
   * @param {number} width
   */
  constructor(bytes, width) {
    this.numbers = new NumberReader(bytes);
    this.expected = Array.from({ length: 4096 }, () => new Array(width).fill(0));
    this.masks = 2 ** width;
    this.head = this.numbers.next();
  }

  /** @returns {number[]} valid until the next call */
  next() {
    const row = this.expected[this.context];
    if (this.head >= this.masks) {
      this.head -= this.masks;
    } else {
      for (let field = 0; field < row.length; field++) if ((this.head >> field) & 1) row[field] = this.numbers.signed();
      this.head = this.numbers.next();
    }
    const hash = Math.imul(row[0], 0x9e3779b1) + Math.imul(row[1], 0x85ebca6b);
    this.context = ((this.context << 3) ^ (hash >>> 20)) & 4095;
    return row;
  }
}
