import { execFileSync, spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { ROOT } from '../support/sandbox.ts'
import { expect, test } from './fixture.ts'

const PLAYER = join(ROOT, 'node_modules/asciinema-player/dist/bundle/asciinema-player')
const SCRIPT = String.raw`printf 'gone\033[2J\033[H\033[31mred\033[0m \346\274'; sleep 0.1; printf '\242 "quoted"\nlast line'`
const SHOWN = /red\s*漢\s*"quoted"\s*last line/

test("asciinema's player shows an export of either version as the pane did", async ({ box, page }) => {
  await box.json('pane', 'start', '--name', 'show', '--size', '40x5', '--', 'sh', '-c', SCRIPT)
  await box.json('pane', 'wait', 'show', '--until', 'exited')
  await page.addScriptTag({ path: `${PLAYER}.min.js` })
  await page.addStyleTag({ path: `${PLAYER}.css` })
  for (const format of ['v3', 'v2']) {
    const { stdout: data } = await box.flk('recording', 'export', 'show', '--format', format)
    await page.evaluate((cast) => {
      document.body.replaceChildren()
      const player = (window as any).AsciinemaPlayer.create({ data: cast }, document.body, { autoPlay: true })
      return new Promise((resolve) => player.addEventListener('ended', resolve))
    }, data)
    await expect(page.locator('.ap-term-text')).toHaveText(SHOWN, { useInnerText: true })
    await expect(page.locator('.ap-term-text')).not.toContainText('gone')
  }
})

test("what asciinema's recorder makes is imported, and its export plays in asciinema as the original does", async ({
  box,
}) => {
  test.skip(spawnSync('asciinema', ['--version']).status !== 0, 'asciinema is not installed')
  const options = { cwd: box.project, env: { ...box.env, PATH: process.env.PATH } }
  execFileSync('asciinema', ['rec', '--quiet', '--command', SCRIPT, 'theirs.cast'], options)
  await box.json('recording', 'import', 'theirs.cast')
  expect((await box.flk('pane', 'read', 'theirs')).stdout).toMatch(SHOWN)

  await box.json('recording', 'export', 'theirs', '--format', 'v2', '-o', 'ours.cast')
  // It wants a terminal, so it plays in a pane.
  const play = async (file: string) => {
    const { id } = await box.json(
      'pane',
      'start',
      '--',
      'env',
      `PATH=${process.env.PATH}`,
      'asciinema',
      'cat',
      file,
    )
    expect((await box.json('pane', 'wait', id, '--until', 'exited')).exit_code).toBe(0)
    return (await box.flk('recording', 'export', id, '--format', 'raw')).stdout
  }
  expect(await play('ours.cast')).toBe(await play('theirs.cast'))
})
