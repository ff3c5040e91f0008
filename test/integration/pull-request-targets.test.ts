import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import type { RunBranch } from '../../core/host/landing/ledger.ts'
import { openPullRequest } from '../../core/host/landing/pull-request.ts'
import { parseRemoteUrl } from '../../core/host/landing/remote-url.ts'
import { read } from '../support/files.ts'
import type { Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const REPOSITORIES = ['me/app', 'project/app', 'project/copy', 'team/app']

/** Serves every host from the sandbox's forge directory, and knows one alias. */
const SSH = `#!/bin/sh
if [ "$1" = -G ]; then [ "$3" = work ] && echo hostname ghe.example.com; exit 0; fi
for command; do :; done
cd ~/forge && eval "$(echo "$command" | sed "s, '/, ',")"
`
const GH = '#!/bin/sh\ncat >/dev/null; printf "%s\\n" "$@" > ~/gh-args; echo https://example.com/pull/1\n'

/** A clone whose `origin` is a fork and whose `main` follows it. */
function createClone(box: Sandbox) {
  box.write({ 'bin/ssh.sh': SSH, 'bin/gh.sh': GH }, box.root)
  for (const name of ['ssh', 'gh']) symlinkSync(`${name}.sh`, join(box.root, 'bin', name))
  box.env.PATH = `${box.root}/bin:${box.env.PATH}`
  box.repository()
  for (const name of REPOSITORIES) box.git('clone', '--bare', '.', join(box.env.HOME, 'forge', `${name}.git`))
  box.git('remote', 'add', '-f', 'origin', 'git@github.com:me/app.git')
  box.git('branch', '--set-upstream-to=origin/main')
}

async function publish(box: Sandbox, run: Partial<RunBranch> = {}, remote?: string) {
  await openPullRequest(
    {
      root: box.project,
      base: 'main',
      branch: 'fix',
      tip: box.git('rev-parse', 'HEAD'),
      ...run,
    } as RunBranch,
    { title: 'Fix', body: '', draft: false, remote, env: box.env },
  )
  const listBranches = (name: string) =>
    box
      .git(
        '-C',
        join(box.env.HOME, 'forge', `${name}.git`),
        'for-each-ref',
        '--format=%(refname:short)',
        '--points-at',
        box.git('rev-parse', 'HEAD'),
      )
      .split('\n')
  const pushed = REPOSITORIES.flatMap((name) =>
    listBranches(name).flatMap((branch) => (branch.endsWith('fix') ? `${name}@${branch}` : [])),
  )
  const options = read(box.env.HOME, 'gh-args').matchAll(/^--(repo|base|head)=(.*)$/gm)
  const { repo, base, head } = Object.fromEntries([...options].map((match) => match.slice(1)))
  return `${pushed.join()}: ${head} into ${repo}@${base}`
}

const UPSTREAM = 'remote add -f upstream ssh://git@github.com/project/app.git'
const FOLLOW_UPSTREAM = [UPSTREAM, 'branch -u upstream/main']
const TEAM = 'remote add -f team/eu git@github.com:team/app.git'
const FROM_FORK = 'me/app@fix: me:fix into github.com/project/app@main'
const WITHIN_FORK = 'me/app@fix: fix into github.com/me/app@main'

interface Case {
  title: string
  /** Git commands, in which FORGE is the directory of the bare repositories. */
  commands: string[]
  base?: string
  env?: Record<string, string>
  expected: string
}

const CASES: Case[] = [
  { title: 'one remote', commands: [], expected: WITHIN_FORK },
  {
    title: "the base's pushRemote, before pushDefault",
    commands: [
      ...FOLLOW_UPSTREAM,
      'config branch.main.pushRemote origin',
      'config remote.pushDefault upstream',
    ],
    expected: FROM_FORK,
  },
  {
    title: "the run's own pushRemote, before the base's",
    commands: [
      ...FOLLOW_UPSTREAM,
      'config branch.main.pushRemote upstream',
      'config branch.fix.pushRemote origin',
    ],
    expected: FROM_FORK,
  },
  {
    title: 'pushDefault',
    commands: [...FOLLOW_UPSTREAM, 'config remote.pushDefault origin'],
    expected: FROM_FORK,
  },
  {
    title: "config in the developer's environment",
    commands: FOLLOW_UPSTREAM,
    env: { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'remote.pushDefault', GIT_CONFIG_VALUE_0: 'origin' },
    expected: FROM_FORK,
  },
  {
    title: "the base's remote",
    commands: FOLLOW_UPSTREAM,
    expected: 'project/app@fix: fix into github.com/project/app@main',
  },
  {
    title: 'a pushRemote that is a URL',
    commands: [...FOLLOW_UPSTREAM, 'config branch.main.pushRemote git@github.com:me/app.git'],
    expected: FROM_FORK,
  },
  {
    title: 'a remote base whose local branch has a pushRemote',
    commands: [...FOLLOW_UPSTREAM, 'config branch.main.pushRemote origin'],
    base: 'upstream/main',
    expected: FROM_FORK,
  },
  { title: 'a base that follows the fork, beside an upstream', commands: [UPSTREAM], expected: FROM_FORK },
  {
    title: 'a base that only the fork has',
    commands: [UPSTREAM, 'branch stack', 'push -u origin stack'],
    base: 'stack',
    expected: 'me/app@fix: fix into github.com/me/app@stack',
  },
  {
    title: 'a pushurl',
    commands: [
      'remote set-url origin git@github.com:project/app.git',
      'config remote.origin.pushurl git@github.com:me/app.git',
    ],
    expected: FROM_FORK,
  },
  {
    title: 'pushInsteadOf',
    commands: [
      'remote set-url origin https://github.com/project/app.git',
      'config url.git@github.com:me/.pushInsteadOf https://github.com/project/',
    ],
    expected: FROM_FORK,
  },
  {
    title: 'insteadOf as a shorthand',
    commands: ['remote set-url origin mine:app.git', 'config url.git@github.com:me/.insteadOf mine:'],
    expected: WITHIN_FORK,
  },
  {
    title: 'insteadOf to a mirror',
    commands: [
      'remote set-url origin https://user:password@github.com/me/app.git',
      'config url.FORGE/.insteadOf https://user:password@github.com/',
    ],
    expected: WITHIN_FORK,
  },
  {
    title: 'an ssh alias of an enterprise host',
    commands: ['remote set-url origin work:me/app.git'],
    expected: 'me/app@fix: fix into ghe.example.com/me/app@main',
  },
  {
    title: 'a remote name with a slash',
    commands: [TEAM, 'config remote.pushDefault origin'],
    base: 'team/eu/main',
    expected: 'me/app@fix: me:fix into github.com/team/app@main',
  },
  {
    title: 'a local base whose upstream has another name',
    commands: ['branch --track trunk origin/main'],
    base: 'trunk',
    expected: WITHIN_FORK,
  },
  {
    title: 'a base that follows a local branch',
    commands: ['branch --track stack main'],
    base: 'stack',
    expected: 'me/app@fix: fix into github.com/me/app@stack',
  },
  {
    title: 'a push refspec',
    commands: ['config remote.origin.push refs/heads/*:refs/heads/me/*'],
    expected: 'me/app@me/fix: me/fix into github.com/me/app@main',
  },
  {
    title: 'gh repo set-default, of a remote',
    commands: [UPSTREAM, 'config remote.origin.gh-resolved base'],
    expected: WITHIN_FORK,
  },
  {
    title: 'gh repo set-default, of a parent that is no remote',
    commands: ['config remote.origin.gh-resolved project/app'],
    expected: FROM_FORK,
  },
  { title: 'GH_REPO', commands: [], env: { GH_REPO: 'project/app' }, expected: FROM_FORK },
]

test.for(CASES)(
  'the push and the pull request follow $title',
  async ({ commands, base = 'main', env, expected }, { box }) => {
    createClone(box)
    for (const command of commands)
      box.git(...command.split(' ').map((word) => word.replace('FORGE', join(box.env.HOME, 'forge'))))
    Object.assign(box.env, env)
    expect(await publish(box, { base })).toBe(expected)
  },
)

test('a later push goes to the remote that the first one named', async ({ box }) => {
  createClone(box)
  box.git(...TEAM.split(' '))
  const expected = 'team/app@fix: team:fix into github.com/me/app@main'
  expect(await publish(box, {}, 'team/eu')).toBe(expected)
  box.git('commit', '--allow-empty', '-m', 'Later')
  expect(await publish(box, { pull_request: 'https://example.com/pull/1' })).toBe(expected)
})

test('a later push goes to the pull request’s remote, though an earlier one went elsewhere', async ({
  box,
}) => {
  createClone(box)
  box.git(...TEAM.split(' '))
  await publish(box)
  await publish(box, {}, 'team/eu')
  box.git('commit', '--allow-empty', '-m', 'Later')
  const run = { pull_request: 'https://example.com/pull/1', pull_request_remote: 'team/eu' }
  expect(await publish(box, run)).toMatch(/^team\/app@fix:/)
})

test('where git has no default remote, nothing is pushed', async ({ box }) => {
  createClone(box)
  for (const command of ['remote remove origin', UPSTREAM, TEAM]) box.git(...command.split(' '))
  await expect(publish(box)).rejects.toThrow('Name one with --remote')
})

test('a fork with the same owner is refused, since gh would take the branch from the base repository', async ({
  box,
}) => {
  createClone(box)
  box.git(...UPSTREAM.split(' '))
  box.git('remote', 'set-url', 'origin', 'git@github.com:project/copy.git')
  await expect(publish(box)).rejects.toThrow(
    /fix is pushed to origin.*cannot tell project\/copy from project\/app/,
  )
})

test.for([
  ['https://GHE.example.com:8443/me/app.git/', 'ghe.example.com', false],
  ['ssh://git@github.com:22/me/app', 'github.com', true],
  ['github.com:/me/app.git', 'github.com', true],
  ['git://github.com/me/app.git', 'github.com', false],
  ['file:///me/app.git', undefined, false],
  ['/srv/git/me/app.git', undefined, false],
  ['C:\\me\\app.git', undefined, false],
] as const)('%s names a repository on %s', ([url, host, isSsh]) => {
  expect(parseRemoteUrl(url)).toEqual({ host, owner: 'me', name: 'app', isSsh })
})
