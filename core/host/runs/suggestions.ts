import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Preparation } from '../../api/runs.ts'
import { Git } from '../../git/git.ts'
import { WINDOWS } from '../../store/platform.ts'

type Commands = Omit<Preparation, 'copy' | 'cache'>

const LOCK_FILES = [
  ['pnpm-lock.yaml', 'pnpm', 'pnpm install --frozen-lockfile'],
  ['pnpm-workspace.yaml', 'pnpm', 'pnpm install'],
  ['yarn.lock', 'yarn', 'yarn install'],
  ['bun.lock', 'bun run', 'bun install --frozen-lockfile'],
  ['bun.lockb', 'bun run', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm', 'npm ci'],
] as const

const CHECKS = [
  ['Cargo.toml', 'cargo test'],
  ['go.mod', 'go test ./...'],
  ['gradlew', './gradlew test'],
  ['pom.xml', 'mvn -B test'],
  ['mix.exs', 'mix deps.get && mix test'],
] as const

/** Build tools that notice each changed or deleted source, and the directories in which they keep their results. */
const CACHES = [
  ['Cargo.toml', ['target']],
  ['gradlew', ['.gradle']],
  ['mix.exs', ['_build', 'deps']],
  ['build.zig', ['.zig-cache']],
  ['Package.swift', ['.build']],
] as const

class Project {
  readonly #folder: string

  constructor(folder: string) {
    this.#folder = folder
  }

  has(name: string): boolean {
    return existsSync(join(this.#folder, name))
  }

  text(name: string): string {
    const path = join(this.#folder, name)
    // A repository may hold a link to a device.
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : ''
  }
}

function forNode(project: Project): Commands | undefined {
  if (!project.has('package.json')) return undefined
  const manifest = project.text('package.json')
  const [, tool = 'npm', install] = LOCK_FILES.find(([file]) => project.has(file)) ?? []
  // A plain install would leave a lock file in every claim.
  const setup =
    install ??
    (/"(dependencies|devDependencies|workspaces)"/.test(manifest)
      ? 'npm install --no-package-lock'
      : undefined)
  const tested = /"test"\s*:\s*"(?!echo \\"Error: no test)/.test(manifest)
  return {
    setup,
    check: tested ? `${tool} test` : project.has('pnpm-workspace.yaml') ? 'pnpm -r test' : undefined,
  }
}

/** Each checkout gets an environment of its own: a shared editable install would test the wrong tree. */
function forPython(project: Project): Commands | undefined {
  const manifest = ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements.txt']
    .map((name) => project.text(name))
    .join('\n')
  if (manifest.trim() === '') return undefined
  const pytest =
    manifest.includes('pytest') ||
    ['pytest.ini', 'conftest.py', 'tests/conftest.py'].some((name) => project.has(name))
  const runner = pytest ? 'pytest' : `unittest discover${project.has('tests') ? ' -s tests' : ''}`
  if (project.has('uv.lock')) return { setup: 'uv sync', check: `uv run python -m ${runner}` }
  const packaged = project.has('pyproject.toml') || project.has('setup.py')
  const packages = [
    packaged && '-e .',
    project.has('requirements.txt') && '-r requirements.txt',
    pytest && 'pytest',
  ]
  const [python, tools] = WINDOWS ? ['python', '.venv/Scripts'] : ['python3', '.venv/bin']
  return {
    setup: `${python} -m venv .venv && echo '*' > .venv/.gitignore && ${tools}/pip install -q ${packages.filter(Boolean).join(' ')}`,
    check: `${tools}/python -m ${runner}`,
  }
}

/** Reads how a repository is installed and tested from its own files. It runs none of them. */
export async function suggestPreparation(folder: string): Promise<Preparation> {
  const project = new Project(folder)
  const found = [forNode(project), forPython(project)]
  const commands = found.find((one) => one?.check) ?? found.find(Boolean)
  const make = /^test\s*:/m.test(project.text('Makefile')) ? 'make test' : undefined
  const check = commands?.check ?? CHECKS.find(([file]) => project.has(file))?.[1] ?? make
  const secrets = readdirSync(folder).filter((name) => /^\.env(\.[\w.-]+)?$/.test(name))
  const ignored =
    secrets.length > 0 ? await new Git(folder).ask(['check-ignore', '--', ...secrets]).catch(() => '') : ''
  const cache = CACHES.flatMap(([file, directories]) => (project.has(file) ? directories : []))
  return { setup: commands?.setup, check, copy: ignored ? ignored.split('\n') : [], cache }
}
