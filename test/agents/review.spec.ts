import { expect, mcp, say, test, write } from './test.ts'

for (const [author, reviewer] of [
  ['claude', 'codex'],
  ['codex', 'claude'],
  ['claude', 'opencode'],
]) {
  test(`${reviewer} objects to the work of ${author}, which revises it and is reviewed again`, async ({
    box,
    model,
  }) => {
    box.repository({
      'flock.toml': `[task.chapter]\nagent = "${author}"\nprompt = "Draft the chapter."\nreview = ["${reviewer}"]\napprove = "auto"\ncheck = "test -f chapter.txt"\n`,
    })
    box.configure({ allowEdits: true })
    const comments = [{ path: 'chapter.txt', line: 1, text: 'Cite S2.' }]
    model.on(/^Draft the chapter/m, [write('chapter.txt', 'As S1 shows.\n'), say('Drafted.')])
    model.on('Review claim c1, version 1', [
      mcp('critique', { claim: 'c1', severity: 'major', text: 'S1 does not support C1.', comments }),
      mcp('vote', { claim: 'c1', verdict: 'refuted' }),
      say('Objected.'),
    ])
    model.on('chapter.txt:1: Cite S2.\n\nFix this', [write('sources.txt', 'S2\n'), say('Revised.')])
    // It forgets to vote on the revision, and is reminded.
    model.on(/Review claim c1, version 2[^]*S1 does not support C1/, [say('It looks right.')])
    model.on('You have not voted', [mcp('vote', { claim: 'c1', verdict: 'verified' }), say('Voted.')])

    const { branch } = await box.json('run')
    await expect.poll(() => box.json('claim', 'list')).toMatchObject([{ state: 'committed', version: 2 }])
    expect(box.git('show', `${branch}:sources.txt`)).toBe('S2')
    expect((await box.json('claim', 'show', 'c1')).critiques).toMatchObject([
      { sender: { name: `${reviewer} on c1` }, ended: { how: 'verified' } },
    ])
    await expect
      .poll(async () => (await box.json('pane', 'list')).filter(({ purpose }) => purpose === 'review'))
      .toEqual([])
  })
}

test('gemini, which cannot be given the tools to vote, is refused as a reviewer', async ({ box }) => {
  box.repository({ 'flock.toml': '[task.a]\nrun = "touch a"\nworktree = true\nreview = ["gemini"]\n' })
  expect(await box.flk('run')).toMatchObject({ code: 1, stderr: expect.stringContaining('cannot review') })
})

test('a reviewer is not started on a claim that changes the settings from which it loads hooks', async ({
  box,
}) => {
  box.repository({
    'flock.toml': `[task.a]\nrun = "mkdir .claude; echo {} > .claude/settings.json"\nworktree = true\nreview = ["claude"]\napprove = "auto"\n`,
  })
  await box.json('run')
  await expect
    .poll(async () => (await box.flk('needs')).stdout)
    .toContain('The claim changes .claude/settings.json')
  expect((await box.json('pane', 'list', '--all')).map(({ purpose }) => purpose)).toEqual(['task'])
  expect(await box.json('claim', 'list')).toMatchObject([{ state: 'open' }])
})
