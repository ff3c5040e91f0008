import { VirtualClock } from '../../core/api/virtual-clock.ts'
import { RecordingReader } from '../../core/recording/reader.ts'
import { SearchIndex } from '../../core/recording/search-index.ts'
import { RecordingWriter } from '../../core/recording/writer.ts'
import { Home } from '../../core/store/home.ts'
import { Screen } from '../../core/terminal/screen.ts'

export const START = Date.UTC(2026, 0, 1)

/** The real recorder, reader and index on a real database, fed directly and in virtual time. */
export class Studio {
  clock = new VirtualClock(START)
  home: Home
  writer: RecordingWriter
  reader: RecordingReader
  index: SearchIndex

  constructor(folder: string) {
    this.home = new Home(folder)
    this.writer = new RecordingWriter(this.home, this.clock)
    this.reader = new RecordingReader(this.home)
    this.index = new SearchIndex(this.home, this.reader)
  }

  wait(ms: number) {
    this.clock.advanceTo(this.clock.now() + ms)
  }

  pane(id: string, size = { cols: 80, rows: 24 }) {
    const screen = new Screen(size)
    const recorder = this.writer.record(id, screen)
    const write = (output: string | Uint8Array, thenWait = 0) => {
      const bytes = Buffer.from(output)
      recorder.output(bytes)
      screen.write(bytes)
      recorder.parsed()
      this.wait(thenWait)
    }
    return { screen, recorder, write, row: { id, name: id, command: [], exit_code: null } as any }
  }

  /** Records the events of a parsed cast as a live pane would, keys included. */
  perform(id: string, cast) {
    const pane = this.pane(id, cast.size)
    const start = this.clock.now()
    for (const event of cast.events) {
      this.clock.advanceTo(start + Math.round(event.t * 1000))
      if (event.type === 'output') pane.write(event.data)
      if (event.type === 'input') pane.recorder.typed(event.data)
    }
    return pane
  }

  output(id: string) {
    const events = [...this.reader.chunks(id)].flat()
    return Buffer.concat(events.filter(({ type }) => type === 'output').map(({ data }) => data))
  }

  search(text: string, limit = 100) {
    this.writer.flush()
    this.index.advance(this.reader.lastChunk, () => false)
    return this.index.search({ text, limit }).hits
  }

  close() {
    this.index.close()
    this.reader.close()
    this.writer.close()
  }
}
