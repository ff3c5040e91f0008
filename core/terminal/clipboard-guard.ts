const [BEL, CAN, ESC] = ['\x07', '\x18', '\x1b']
/** The last byte of the 8-bit form of ESC ], which in UTF-8 follows C2. */
const [LEAD, OSC] = ['\xc2', '\x9d']
const CLIPBOARD = 52
/** kitty's own clipboard protocol. */
const KITTY_CLIPBOARD = 5522

/**
 * Cancels each request to read the clipboard, in output that goes on to a terminal which would answer it.
 * It follows the sequence byte by byte, since a program chooses where its output is cut.
 */
export class ClipboardGuard {
  #state: 'text' | 'escape' | 'lead' | 'number' | 'clipboard' = 'text'
  #number = 0

  pass(output: Uint8Array): Uint8Array {
    return output.map((byte) => (this.#asks(String.fromCharCode(byte)) ? CAN.charCodeAt(0) : byte))
  }

  #asks(byte: string): boolean {
    const state = this.#state
    const inside = state === 'number' || state === 'clipboard'
    if (byte === ESC) this.#state = 'escape'
    else if (byte === BEL && inside) this.#state = 'text'
    // Terminals read on past a control character within a sequence, and some past a byte that is no text.
    else if (byte < ' ' || byte === '\x7f') return false
    else if (byte > '\x7f' && (inside || state === 'escape')) return true
    else if (state === 'clipboard') return byte === '?'
    else if ((state === 'escape' && byte === ']') || (state === 'lead' && byte === OSC)) {
      ;[this.#state, this.#number] = ['number', 0]
    } else if (state !== 'number') this.#state = byte === LEAD ? 'lead' : 'text'
    else if (byte >= '0' && byte <= '9') this.#number = this.#number * 10 + Number(byte)
    else if (this.#number === KITTY_CLIPBOARD) return true
    else this.#state = this.#number === CLIPBOARD ? 'clipboard' : 'text'
    return false
  }
}
