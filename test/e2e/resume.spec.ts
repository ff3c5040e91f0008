import { join } from 'node:path'
import type { Page } from '@playwright/test'
import { ID, withParrot } from '../support/parrot.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { expect, runCommand, test } from './fixture.ts'
import { button } from './panels.ts'
import { inputOf, MOD, paneNamed, paneOf, rowOf } from './window.ts'

/** Leaves a conversation with one turn in a pane, and then ends both hosts with no warning. */
async function rebootAfterATurn(page: Page, box: Sandbox, parrot: ReturnType<typeof withParrot>) {
  const { id } = await box.json('agent', 'start', 'parrot', '--prompt', 'Sing.', '--', '--model', 'polly')
  await parrot.started()
  await parrot.hook(id, { last_assistant_message: 'La.' })
  await expect.poll(() => parrot.conversation(id)).toMatchObject({ last_reply: 'La.' })
  await box.kill()
  await box.kill('pane_host_pid')
  await page.goto(await box.serve())
  await rowOf(page, 'parrot').click()
  await expect(paneOf(page, 'parrot')).toContainText('Interrupted')
}

for (const [way, resume] of Object.entries({
  'its button': (page: Page) => button(paneOf(page, 'parrot'), 'Resume conversation').click(),
  'the palette': async (page: Page) => {
    await page.keyboard.press(`${MOD}+K`)
    await page.getByRole('combobox', { name: 'Commands' }).fill('Bring back')
    await page.getByRole('option', { name: 'Bring back interrupted shells and agents' }).click()
  },
})) {
  test(`after a reboot, ${way} resumes a conversation in its pane, without its prompt`, async ({
    page,
    box,
  }) => {
    const parrot = withParrot(box)
    await rebootAfterATurn(page, box, parrot)

    await resume(page)

    expect((await parrot.started()).args).toEqual([parrot.hooks, '--again', ID, '--model', 'polly'])
    await expect(paneOf(page, 'parrot')).not.toContainText('Interrupted')
    await expect(inputOf(page, 'parrot')).toBeFocused()
    await page.keyboard.type('bye\n')
    await expect(paneOf(page, 'parrot')).toContainText('Exited with code 0.')
  })
}

test('Bring back restores shells in their directories, and resumes only the agent that was running', async ({
  page,
  box,
}) => {
  const parrot = withParrot(box)
  box.write({ 'quit/README.md': '', 'running/README.md': '' })
  for (const name of ['quit', 'running']) {
    const { id } = await box.json('pane', 'start', '--name', name)
    await box.json('pane', 'send', id, `cd ${name}; parrot --model=${name}\r`)
    await parrot.started()
    await parrot.hook(id, { session_id: name, last_assistant_message: 'La.' })
    await expect.poll(() => parrot.conversation(id)).toMatchObject({ last_reply: 'La.' })
    await expect.poll(async () => (await paneNamed(box, name)).status?.agent).toBe('parrot')
  }
  await box.json('pane', 'send', 'quit', 'bye\r')
  await expect.poll(async () => (await paneNamed(box, 'quit')).status?.agent).toBeUndefined()
  await box.json('stop')
  await page.goto(await box.serve())

  await runCommand(page, 'Bring back interrupted shells and agents')

  expect((await parrot.started()).args).toEqual([parrot.hooks, '--again', 'running', '--model=running'])
  await expect
    .poll(async () =>
      (await box.json('pane', 'list')).map(({ name, cwd, exited_at }) => [name, cwd, exited_at]),
    )
    .toEqual([
      ['quit', join(box.project, 'quit'), null],
      ['parrot', join(box.project, 'running'), null],
      ['running', join(box.project, 'running'), null],
    ])
})
