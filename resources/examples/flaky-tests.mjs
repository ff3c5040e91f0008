// A plugin that runs a test command, keeps the names of what failed in a typed slot, and hands each
// failure to a task of its own.
//
//   [task.triage]
//   plugin = "./flaky-tests.mjs"
//   run = "./run-tests.sh"                      # prints "FAIL name" for each failure
//   payload = { again = "./run-tests.sh \"$TEST\"" }

/** @type {import('flock').Plugin} */
export default {
  manifest: {
    primary_zone: 'tests',
    slots: { failures: { type: 'array', items: { type: 'string' } } },
  },

  encodeTask: (task) => ({ kind: 'command', command: task.run ?? 'npm test' }),

  async verifyGoal({ exit_code, output }, context) {
    const failures = Array.from(output.matchAll(/^FAIL (.+)$/gm), ([, name]) => name)
    await context.blackboardSet('failures', failures)
    if (exit_code === 0) return { summary: 'Every test passed.', next_action: { kind: 'Complete' } }
    if (failures.length === 0) return { summary: 'The tests did not run.', next_action: { kind: 'Halt' } }

    await context.deposit([{ zone: 'tests', signal: 'red', amount: 1 }])
    // The name goes in a variable, so that it stays text.
    const { again } = /** @type {{ again: string }} */ (context.data.payload)
    const tasks = failures.map((name, index) => [
      `again-${index + 1}`,
      { run: again, env: { TEST: name }, attempts: 2 },
    ])
    return {
      summary: `${failures.length} failed.`,
      next_action: { kind: 'Delegate', tasks: Object.fromEntries(tasks) },
    }
  },
}
