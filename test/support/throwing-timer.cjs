// Preloaded into a host, in which each SIGUSR2 causes an uncaught exception and two equal unhandled rejections.
process.on('SIGUSR2', () => {
  setTimeout(() => {
    throw new Error('thrown in a timer')
  })
  for (let count = 0; count < 2; count++) Promise.reject(new Error('rejected with no handler'))
})
