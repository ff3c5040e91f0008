import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'

// CommonJS starts sooner than ES modules, and a sandboxed preload script can be nothing else.
// Chunks lie beside the entries, so that each can find the others (core/store/installation.ts).
const output = {
  format: 'cjs',
  entryFileNames: '[name].cjs',
  chunkFileNames: '[name]-[hash].cjs',
} as const

/** What is loaded before the compile cache is on. */
const LAUNCH = /core.store.(asar|compile-cache)\.ts$/
/** With what they import, these are what every command shares with the daemons. One file loads sooner than six. */
const CLIENT = /core.(cli.client|api.method|store.system-clock)\.ts$/

export default defineConfig({
  main: {
    build: {
      target: 'node26',
      // zod is installed for the types of the library, and bundled like the rest.
      externalizeDeps: {
        exclude: ['zod'],
        include: ['bufferutil', 'utf-8-validate'],
      },
      rolldownOptions: {
        input: {
          electron: 'electron/main.ts',
          flk: 'core/cli/launcher.ts',
          'search-worker': 'core/recording/search-worker.ts',
          library: 'core/host/library.ts',
          'plugin-worker': 'core/host/plugins/plugin-worker.ts',
          'demo-host': 'core/demo/main.ts',
          'stand-in': 'core/demo/stand-in.ts',
          'pane-host': 'core/panes/launcher.ts',
        },
        output: {
          ...output,
          codeSplitting: {
            groups: [
              { name: 'launch', test: LAUNCH, priority: 1 },
              { name: 'client', test: CLIENT },
            ],
          },
        },
      },
    },
  },
  preload: { build: { rolldownOptions: { input: { preload: 'electron/preload.ts' }, output } } },
  renderer: {
    root: 'renderer',
    plugins: [react()],
    build: { minify: true, chunkSizeWarningLimit: 4000, rolldownOptions: { input: 'renderer/index.html' } },
  },
})
