import { parse, TomlError } from 'smol-toml'
import { Refusal } from './refusal.ts'

/** A carriage return inside a multi-line command would reach the shell. */
export function plainLines(saved: string): string {
  return saved.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n')
}

/** Reads a TOML text, or refuses it with `label` and the line. */
export function parseToml(text: string, label: string): unknown {
  try {
    return parse(text)
  } catch (error) {
    if (!(error instanceof TomlError)) throw error
    const cause = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '')
    // Text that was copied from a page looks right, and is not.
    const pasted = /[\u00a0“”‘’]/.test(text.split('\n')[error.line - 1] ?? '')
    const hint = pasted ? '. The line holds a no-break space or a curly quote' : ''
    const shown = error.codeblock.trimEnd().replace(/^(.{200}).+/gm, '$1…')
    throw new Refusal(`${label}:${error.line}: this is not TOML: ${cause}${hint}\n${shown}`)
  }
}
