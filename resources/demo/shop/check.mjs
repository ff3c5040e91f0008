import { total } from './cart.mjs'

const got = total([30, 20])
if (got === 50) console.log('ok: 30 and 20 cost 50')
else {
  console.log(`FAILED: 30 and 20 should cost 50, not ${got}`)
  process.exitCode = 1
}
