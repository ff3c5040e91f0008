// Preloaded into a host, whose clock alone it sets forward by an hour on each SIGUSR2.
const { now } = Date
let ahead = 0
Date.now = () => now() + ahead
process.on('SIGUSR2', () => (ahead += 3_600_000))
