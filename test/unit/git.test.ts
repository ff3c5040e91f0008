import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test as base } from 'vitest'
import { MAX_PATCH_BYTES } from '../../core/api/landing.ts'
import { commitInPlace, fastForward } from '../../core/git/advance.ts'
import { branchState, checkNewBranch, swapBranch } from '../../core/git/branch.ts'
import { addCheckout, removeCheckout, resetCheckout } from '../../core/git/checkout.ts'
import { makeCommit } from '../../core/git/commit.ts'
import { committedCopies, copyInto, copyPathspec } from '../../core/git/copied.ts'
import { changedFiles, filePatch } from '../../core/git/diff.ts'
import { Git, inheritForGit } from '../../core/git/git.ts'
import { filesWithMarkers, mergeInto } from '../../core/git/merge.ts'
import { commitOf, locate } from '../../core/git/repository.ts'
import { snapshot } from '../../core/git/snapshot.ts'
import { read } from '../support/files.ts'
import { Sandbox } from '../support/sandbox.ts'

const test = base.extend<{ box: Sandbox; git: Git }>({
  box: async ({}, provide) => {
    const box = new Sandbox()
    inheritForGit(box.env)
    await provide(box)
    rmSync(box.root, { recursive: true, force: true })
  },
  git: ({ box }, provide) => provide(new Git(box.project)),
})

const taken = async (box: Sandbox, options = {}) =>
  (await snapshot(new Git(box.project), { base: 'HEAD', ...options })).tree
const filesIn = (box: Sandbox, tree: string) =>
  box.git('ls-tree', '-r', '-z', '--name-only', tree).split('\0').slice(0, -1)

const moveMain = (from: string, to: string) => ({ ref: 'refs/heads/main', from, to, reason: 'test' })

function commit(box: Sandbox, files: Record<string, string | Buffer>) {
  box.write(files)
  box.git('add', '-A')
  box.git('commit', '-m', 'More')
  return box.git('rev-parse', 'HEAD')
}

/** A commit on a side branch, after which the project is back on main. */
function aside(box: Sandbox, files: Record<string, string>) {
  box.git('switch', '--detach')
  const made = commit(box, files)
  box.git('switch', 'main')
  return made
}

describe('a snapshot', () => {
  test('holds edits, new files, deletions, links and binary files, and leaves the index alone', async ({
    box,
  }) => {
    box.repository({ 'a.txt': 'a\n', 'gone.txt': 'x\n', '.gitignore': 'ignored\n' })
    box.write({ 'a.txt': 'staged\n' })
    box.git('add', 'a.txt')
    box.write({ 'a.txt': 'edited\n', '-rf * "é"\n.bin': Buffer.from([0, 255]), ignored: 'no' })
    rmSync(join(box.project, 'gone.txt'))
    symlinkSync('a.txt', join(box.project, 'link'))
    const index = join(box.project, '.git/index')
    const before = [readFileSync(index), statSync(index).mtimeMs]
    const tree = await taken(box)
    expect(filesIn(box, tree)).toEqual(['-rf * "é"\n.bin', '.gitignore', 'a.txt', 'link'])
    expect(box.git('show', `${tree}:a.txt`)).toBe('edited')
    expect([readFileSync(index), statSync(index).mtimeMs]).toEqual(before)
  })

  test('keeps a file that is both tracked and ignored', async ({ box }) => {
    box.repository({ 'built.js': 'one\n' })
    box.write({ '.gitignore': 'built.js\n', 'built.js': 'second\n' })
    expect(box.git('show', `${await taken(box)}:built.js`)).toBe('second')
  })

  test('sees an edit of the same size, made in the second in which the file was staged', async ({ box }) => {
    box.repository({ 'a.txt': 'old\n' })
    box.git('config', 'core.trustctime', 'false')
    const then = new Date('2020-01-01')
    const file = join(box.project, 'a.txt')
    utimesSync(file, then, then)
    box.git('add', 'a.txt')
    writeFileSync(file, 'new\n')
    for (const path of [file, join(box.project, '.git/index')]) utimesSync(path, then, then)
    expect(box.git('show', `${await taken(box)}:a.txt`)).toBe('new')
  })

  test.for(['--assume-unchanged', '--skip-worktree'])('sees an edit hidden by %s', async (flag, { box }) => {
    box.repository({ 'a.txt': 'old\n' })
    box.git('update-index', flag, 'a.txt')
    box.write({ 'a.txt': 'hidden\n' })
    expect(box.git('show', `${await taken(box)}:a.txt`)).toBe('hidden')
  })

  test('does not take the files outside a sparse checkout for deleted, and a checkout of it has them', async ({
    box,
  }) => {
    box.repository({ 'in/a': 'a', 'out/b': 'b' })
    box.git('sparse-checkout', 'set', '--cone', 'in')
    expect(filesIn(box, await taken(box))).toEqual(['in/a', 'out/b'])
    await addCheckout(new Git(box.project), join(box.root, 'check'), 'HEAD')
    expect(read(box.root, 'check/out/b')).toBe('b')
  })

  test('holds the files of nested repositories, with a commit or none, added or not', async ({ box }) => {
    box.repository()
    box.write({
      'new/a': 'a',
      'new/.gitignore': 'junk',
      'new/junk': '',
      'new/deeper/b': 'b',
      'old/c': 'c',
      'added/d': 'd',
    })
    for (const folder of ['new', 'new/deeper', 'old', 'added']) box.git('init', folder)
    for (const folder of ['old', 'added']) {
      box.git('-C', folder, 'add', '-A')
      box.git('-C', folder, 'commit', '-m', 'Own')
    }
    box.git('add', 'added')
    expect(filesIn(box, await taken(box))).toEqual([
      'README.md',
      'added/d',
      'new/.gitignore',
      'new/a',
      'new/deeper/b',
      'old/c',
    ])
  })

  test('leaves out a worktree that lies inside the checkout', async ({ box }) => {
    box.repository()
    box.git('worktree', 'add', '.agent/other')
    expect(filesIn(box, await taken(box))).toEqual(['README.md'])
  })

  test('is not steered by the GIT_ variables that Flock inherited', async ({ box }) => {
    box.repository()
    box.git('init', '../other')
    box.write({ 'a.txt': 'a' })
    inheritForGit({
      ...box.env,
      GIT_DIR: join(box.root, 'other/.git'),
      GIT_WORK_TREE: join(box.root, 'other'),
    })
    expect(filesIn(box, await taken(box))).toEqual(['README.md', 'a.txt'])
  })
})

test("git waits for the developer's environment, and commits as whoever that names", async ({ box, git }) => {
  box.repository()
  box.write({ config: '[user]\nemail = work@example.com\n' }, box.root)
  let arrive
  inheritForGit(new Promise((resolve) => (arrive = resolve)))
  const made = makeCommit(git, { tree: 'HEAD^{tree}', parents: [], message: 'Mine' })
  arrive({ ...box.env, GIT_CONFIG_GLOBAL: join(box.root, 'config'), GIT_AUTHOR_NAME: 'At work' })
  expect(box.git('log', '--format=%an <%ae>, %cn', await made)).toBe('At work <work@example.com>, Flock')
})

describe('copied files', () => {
  test('reach a checkout, but never replace a tracked file or enter its snapshot', async ({ box }) => {
    box.repository({ '.gitignore': '.env\n', 'config/shared': 'committed' })
    box.write({ '.env': 'secret', 'config/local': 'secret', 'config/shared': 'edited' })
    const copied = {
      from: box.project,
      pathspecs: ['.env', 'config', 'absent'].map((path) => copyPathspec('', path)),
    }
    const folder = join(box.root, 'work')
    await addCheckout(new Git(box.project), folder, 'HEAD')
    await copyInto(new Git(folder), copied)
    expect(['.env', 'config/local', 'config/shared'].map((path) => read(folder, path))).toEqual([
      'secret',
      'secret',
      'committed',
    ])

    box.write({ '.gitignore': '', 'config/new': 'work' }, folder)
    const { tree } = await snapshot(new Git(folder), { base: 'main', copied })
    expect(filesIn(box, tree)).toEqual(['.gitignore', 'config/new', 'config/shared'])
    expect(await committedCopies(new Git(folder), copied, ['HEAD'], 'main')).toBe(false)
    box.git('-C', folder, 'add', '-A')
    box.git('-C', folder, 'commit', '-m', 'Everything')
    expect(await committedCopies(new Git(folder), copied, ['HEAD'], 'main')).toBe(true)
  })

  test.for(['/etc/passwd', '../../x', '..'])('cannot be %s', (pattern) => {
    expect(() => copyPathspec('app/', pattern)).toThrow('inside the repository')
  })
})

describe('a checkout', () => {
  test('is made although a post-checkout hook fails, and runs no hook', async ({ box }) => {
    box.repository()
    writeFileSync(
      join(box.project, '.git/hooks/post-checkout'),
      `#!/bin/sh\ntouch "${box.root}/ran"; exit 1\n`,
      { mode: 0o755 },
    )
    await addCheckout(new Git(box.project), join(box.root, 'a b'), 'HEAD', 'task')
    expect(box.git('-C', '../a b', 'branch', '--show-current')).toBe('task')
    expect([read(box.root, 'a b/README.md'), existsSync(join(box.root, 'ran'))]).toEqual([
      'A project.\n',
      false,
    ])
  })

  test('that is reused keeps its caches and nothing else', async ({ box }) => {
    box.repository({ '.gitignore': 'build\nnode_modules\n', a: 'first', stale: '' })
    const folder = join(box.root, 'check')
    await resetCheckout(new Git(box.project), folder, 'main')
    box.write(
      { 'build/cache/x': 'kept', 'build/out': '', 'node_modules/x': '', a: 'left by a check', 'loose/y': '' },
      folder,
    )
    box.git('init', join(folder, 'loose'))
    rmSync(join(box.project, 'stale'))
    await resetCheckout(new Git(box.project), folder, commit(box, { a: 'second' }), ['build/cache'])
    expect([read(folder, 'a'), read(folder, 'build/cache/x')]).toEqual(['second', 'kept'])
    expect(
      ['stale', 'loose', 'build/out', 'node_modules'].filter((path) => existsSync(join(folder, path))),
    ).toEqual([])
  })

  test.for([
    ['hid an edit', (box, folder) => box.git('-C', folder, 'update-index', '--skip-worktree', 'a')],
    ['left it locked', (box) => box.write({ '.git/worktrees/check/index.lock': '' })],
    ['removed its .git', (_, folder) => rmSync(join(folder, '.git'))],
    ['switched it to a branch', (box, folder) => box.git('-C', folder, 'switch', 'other')],
  ])('is exact again after a check %s', async ([, damage], { box }) => {
    box.repository({ a: 'committed' })
    box.git('branch', 'other')
    const first = box.git('rev-parse', 'other')
    const folder = join(box.root, 'check')
    await resetCheckout(new Git(box.project), folder, first)
    damage(box, folder)
    box.write({ a: 'edited' }, folder)
    await resetCheckout(new Git(box.project), folder, commit(box, { b: '' }))
    expect([read(folder, 'a'), box.git('rev-parse', 'other')]).toEqual(['committed', first])
  })

  test('has its submodules without reaching their remote, and is removed with them', async ({ box }) => {
    box.write({ 'lib.txt': 'library' }, join(box.root, 'lib'))
    for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'Library']])
      box.git('-C', '../lib', ...args)
    box.repository()
    box.git('-c', 'protocol.file.allow=always', 'submodule', 'add', join(box.root, 'lib'), 'vendor/the lib')
    box.git('commit', '-m', 'Add a submodule')
    rmSync(join(box.root, 'lib'), { recursive: true })
    const folder = join(box.root, 'work')
    await addCheckout(new Git(box.project), folder, 'HEAD')
    expect(read(folder, 'vendor/the lib/lib.txt')).toBe('library')
    expect((await snapshot(new Git(folder), { base: 'HEAD' })).tree).toBe(box.git('rev-parse', 'HEAD^{tree}'))

    await removeCheckout(new Git(box.project), folder)
    for (const repository of ['.', 'vendor/the lib'])
      expect(box.git('-C', repository, 'worktree', 'list')).not.toContain(folder)
    expect([box.git('status', '--porcelain'), read(box.project, 'vendor/the lib/lib.txt')]).toEqual([
      '',
      'library',
    ])
  })
})

describe('a branch', () => {
  test('moves only from the commit that it was seen at', async ({ box, git }) => {
    box.repository()
    const [first, second] = [box.git('rev-parse', 'HEAD'), commit(box, { a: '' })]
    const refs = { branch: 'flock/r', keeper: 'refs/flock/r/tip' }
    swapBranch(git, { ...refs, to: first })
    expect(() => swapBranch(git, { ...refs, from: second, to: second })).toThrow()
    expect(() => swapBranch(git, { ...refs, to: second })).toThrow()
    expect(branchState(git, 'flock/r')).toEqual({ commit: first })
    expect(branchState(git, 'flock')).toEqual({})
    expect(branchState(git, 'main')).toEqual({ commit: second, checkedOutIn: box.project })
  })

  test.for([
    ['main', 'exists already'],
    ['main/x', 'beside "main"'],
    ['--force', 'cannot be the name'],
    ['a b', 'cannot be the name'],
  ])('cannot be named %s', async ([name, cause], { box, git }) => {
    box.repository()
    await expect(checkNewBranch(git, name)).rejects.toThrow(cause)
  })
})

test('a folder that is in no repository is refused by name', async ({ box }) => {
  await expect(locate(box.project)).rejects.toThrow(`${box.project} is not in a git repository`)
})

test('a revision is never read as an option', async ({ box, git }) => {
  box.repository()
  expect(await commitOf(git, '--all')).toBeUndefined()
})

test('a commit is the developer’s, or Flock’s where git knows no one', async ({ box, git }) => {
  box.repository()
  const author = async () =>
    box.git(
      'log',
      '-1',
      '--format=%an <%ae> %s',
      await makeCommit(git, { tree: 'HEAD^{tree}', parents: [], message: '--amend' }),
    )
  expect(await author()).toBe('Developer <developer@example.com> --amend')
  rmSync(join(box.env.HOME, '.gitconfig'))
  expect(await author()).toBe('Flock <flock@localhost> --amend')
})

describe('a diff', () => {
  test('gives counts, renames and binary files, whatever the user’s diff settings', async ({ box, git }) => {
    box.repository({ 'old name': 'one\ntwo\nthree\n', '*': 'a\n', gone: 'x\n' })
    box.git('config', 'diff.external', 'false')
    box.git('config', 'diff.noprefix', 'true')
    box.git('config', 'color.ui', 'always')
    box.git('mv', 'old name', ':new\tname')
    box.git('rm', 'gone')
    commit(box, { '*': 'b\nc\n', 'é.png': Buffer.from([0, 1]) })
    expect(await changedFiles(git, 'HEAD~', 'HEAD')).toEqual([
      { path: '*', status: 'modified', added: 2, removed: 1, binary: false },
      { path: ':new\tname', old_path: 'old name', status: 'renamed', added: 0, removed: 0, binary: false },
      { path: 'gone', status: 'deleted', added: 0, removed: 1, binary: false },
      { path: 'é.png', status: 'added', added: 0, removed: 0, binary: true },
    ])
    const { patch } = await filePatch(git, { from: 'HEAD~', to: 'HEAD', path: '*', context: 3 })
    expect(patch).toMatch(
      /^diff --git a\/\* b\/\*\n.*\n--- a\/\*\n\+\+\+ b\/\*\n@@ -1 \+1,2 @@\n-a\n\+b\n\+c\n$/,
    )
  })

  test('cuts a huge patch at a line, and says so', async ({ box, git }) => {
    box.repository()
    commit(box, { big: 'a line of text\n'.repeat(MAX_PATCH_BYTES / 10) })
    const { patch, truncated } = await filePatch(git, { from: 'HEAD~', to: 'HEAD', path: 'big', context: 3 })
    expect([truncated, patch.length <= MAX_PATCH_BYTES, patch.endsWith('+a line of text\n')]).toEqual([
      true,
      true,
      true,
    ])
  })
})

describe('conflict markers', () => {
  test('are left by a merge, and found until the last is gone', async ({ box, git }) => {
    box.repository({ a: 'base\n' })
    const theirs = aside(box, { a: 'theirs\n' })
    commit(box, { a: 'ours\n' })
    expect(await mergeInto(git, theirs)).toEqual({ conflicts: ['a'] })
    expect(await filesWithMarkers(git, [theirs], await taken(box), [])).toEqual(['a'])
    box.write({ a: 'ours\n=======\ntheirs\n' })
    expect(await filesWithMarkers(git, [theirs], await taken(box), ['a'])).toEqual(['a'])
    box.write({ a: 'ours  \ntheirs\n' })
    expect(await filesWithMarkers(git, [theirs], await taken(box), ['a'])).toEqual([])
  })

  test('do not include the underline of a heading in a file that had a conflict', async ({ box, git }) => {
    box.repository({ a: 'base\n' })
    box.write({ a: 'Install\n=======\nbase\n' })
    expect(await filesWithMarkers(git, ['HEAD'], await taken(box), ['a'])).toEqual([])
  })

  test('are found in a lock file that is hidden from diffs', async ({ box, git }) => {
    box.repository({ lock: 'base\n', '.gitattributes': 'lock -diff\n' })
    const theirs = aside(box, { lock: 'theirs\n' })
    commit(box, { lock: 'ours\n' })
    await mergeInto(git, theirs)
    expect(await filesWithMarkers(git, [theirs], await taken(box), ['lock'])).toEqual(['lock'])
  })

  test('are not seen in a heading, a moved fixture or a file that sets conflict-marker-size', async ({
    box,
    git,
  }) => {
    const markers = '<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n'
    box.repository({ fixture: markers, '.gitattributes': '*.conflict conflict-marker-size=32\n' })
    box.git('mv', 'fixture', 'moved')
    box.write({ 'doc.md': 'Install\n=======\n', 'new.conflict': `another\nfile\naltogether\n${markers}` })
    expect(await filesWithMarkers(git, ['HEAD'], await taken(box), [])).toEqual([])
  })
})

describe('the developer’s checkout', () => {
  test.for([
    ['an edit', (box) => box.write({ a: 'mine' }), 'a'],
    ['an untracked file', (box) => box.write({ added: 'mine' }), 'added'],
    ['an ignored file', (box) => box.write({ added: 'mine', '.git/info/exclude': 'added' }), 'added'],
  ])('is not moved over %s, even with autostash on', async ([, edit, path], { box, git }) => {
    box.repository({ a: 'a' })
    const next = aside(box, { a: 'landed', added: 'landed' })
    const head = box.git('rev-parse', 'HEAD')
    box.git('config', 'merge.autoStash', 'true')
    edit(box)
    await expect(fastForward(git, moveMain(head, next))).rejects.toThrow(`uncommitted work in ${path}.`)
    expect([read(box.project, path), box.git('rev-parse', 'HEAD'), box.git('stash', 'list')]).toEqual([
      'mine',
      head,
      '',
    ])
  })

  test('moves past unrelated work, and past a file that is already as it should be', async ({ box, git }) => {
    box.repository({ a: 'a', b: 'b', c: 'c' })
    const next = aside(box, { a: 'landed', added: 'landed' })
    box.write({ added: 'landed', b: 'staged', c: 'edited' })
    box.git('add', 'b')
    await fastForward(git, moveMain(box.git('rev-parse', 'HEAD'), next))
    expect([read(box.project, 'a'), box.git('status', '--porcelain')]).toEqual(['landed', 'M  b\n M c'])
  })

  test('takes a commit in place without a change to its files', async ({ box, git }) => {
    box.repository({ a: 'a', b: 'b', gone: '' })
    rmSync(join(box.project, 'gone'))
    const next = aside(box, { a: 'claimed' })
    rmSync(join(box.project, 'gone'))
    box.write({ a: 'newer still', b: 'staged' })
    box.git('add', 'b')
    await commitInPlace(git, moveMain(box.git('rev-parse', 'HEAD'), next))
    expect([box.git('rev-parse', 'main'), read(box.project, 'a')]).toEqual([next, 'newer still'])
    expect([box.git('diff', '--name-only'), box.git('diff', '--name-only', '--cached')]).toEqual(['a', 'b'])
  })
})

test('a synchronous command that hangs is killed, and the error names it', ({ box, git }) => {
  box.repository()
  execFileSync('mkfifo', [join(box.project, '.git/packed-refs')])
  expect(() => git.runSync(['for-each-ref'], { timeoutMs: 200 })).toThrow(
    `git for-each-ref timed out after 200 ms in ${box.project}.`,
  )
})
