// Preloaded into every Node process of a test, it notes in the file NETWORK_LOG each time one reaches out.
const { appendFileSync } = require('node:fs')
const { basename } = require('node:path')

const program = basename(process.argv[1] ?? 'worker')

function watch(owner, name, describe) {
  const original = owner[name]
  owner[name] = function (...args) {
    appendFileSync(process.env.NETWORK_LOG, `${program} ${describe(args.flat()[0])}\n`)
    return original.apply(this, args)
  }
}

watch(require('node:net').Socket.prototype, 'connect', (to) => (to.path ? 'socket' : `tcp ${to.host}`))
watch(require('node:dgram').Socket.prototype, 'send', () => 'udp')
watch(require('node:dns'), 'lookup', (name) => `lookup ${name}`)
appendFileSync(process.env.NETWORK_LOG, `${program} started\n`)
