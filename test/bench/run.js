// Runs every benchmark in this folder, or those named: npm run bench -- recording
import { execFileSync } from 'node:child_process'
import { readdirSync, rmSync } from 'node:fs'
import { build } from 'vite'

const all = readdirSync('test/bench').flatMap((file) => /^(.+)\.ts$/.exec(file)?.[1] ?? [])
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all
const unknown = chosen.find((name) => !all.includes(name))
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${all.join(', ')}.`)
  process.exit(2)
}
for (const name of chosen) {
  // Two folders down, as the sources are, so that paths from the root still hold.
  await build({
    configFile: false,
    logLevel: 'warn',
    ssr: { noExternal: [/^@xterm\//] },
    build: {
      ssr: `test/bench/${name}.ts`,
      outDir: 'out/bench',
      rolldownOptions: { output: { entryFileNames: 'bench.mjs' } },
    },
  })
  console.log(`\n# ${name}`)
  execFileSync(process.execPath, ['out/bench/bench.mjs'], { stdio: 'inherit' })
}
rmSync('out/bench', { recursive: true })
