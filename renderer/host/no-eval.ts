import { config } from 'zod'

// zod otherwise probes for `eval` as its first schema is made, which the page's policy reports as a violation.
config({ jitless: true })
