import { inMiB, MAX_REQUEST_BYTES } from '../api/limits.ts'
import { Refusal } from '../api/refusal.ts'

/** All of standard input, unless it is more than a request could carry. */
export async function readStandardInput(): Promise<string> {
  const chunks: Buffer[] = []
  let bytes = 0
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    bytes += chunk.length
    if (bytes > MAX_REQUEST_BYTES)
      throw new Refusal(`The input is over the limit of ${inMiB(MAX_REQUEST_BYTES)}.`)
    chunks.push(chunk)
  }
  return new TextDecoder().decode(Buffer.concat(chunks))
}
