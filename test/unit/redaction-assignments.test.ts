import * as fc from 'fast-check'
import { expect } from 'vitest'
import { ExportFormat } from '../../core/api/recordings.ts'
import { exportRecording } from '../../core/recording/export.ts'
import { CHUNK_BYTES } from '../../core/recording/recorder.ts'
import { Screen } from '../../core/terminal/screen.ts'
import { parseCast } from '../support/casts.ts'
import { test } from '../support/studio-test.ts'

let paneCount = 0

function recordWrites(studio, writes: string[], size = { cols: 80, rows: 24 }) {
  const pane = studio.pane(`p${++paneCount}`, size)
  for (const output of writes) pane.write(output.replaceAll('\n', '\r\n'), 30)
  pane.recorder.close()
  return pane
}

/** The output in an export, with `\n` for each line break. */
async function exportOutput(studio, pane, format: ExportFormat) {
  const { pieces } = await exportRecording(studio.reader, pane.row, { format, redact: true })
  let output = Buffer.concat([...pieces].map((piece) => Buffer.from(piece))).toString()
  if (format === 'v2' || format === 'v3') {
    const { events } = parseCast(output, 'export')
    output = events.map((event) => (event.type === 'output' ? event.data : '')).join('')
  }
  return output.replaceAll('\r\n', '\n')
}

const SECRET = /«([^»]*)»/g
const removeMarkers = (template: string) => template.replace(SECRET, '$1')
const maskMarked = (template: string) =>
  template.replace(SECRET, (_, secret) => '*'.repeat(Buffer.byteLength(secret)))

/** Exactly the text between « and » must be masked, in every format. */
async function expectMasked(studio, template: string, size?) {
  const lines = `first line\n${template}\nnext_line_is_long_1234 and stays\n`
  const pane = recordWrites(studio, [removeMarkers(lines)], size)
  for (const format of ExportFormat.options)
    expect(await exportOutput(studio, pane, format), format).toBe(maskMarked(lines))
}

test.for([
  'DB_PASSWORD=«ab1#x!y$z»',
  'db_password=«e»',
  'MY_SECRET=«/Zq8+k==»',
  'PASSWORD=«correct horse battery» # a comment',
  'PASSWORD=«pässwörd密码»',
  'PASSWORD=«ab;cd,ef)»',
  'API_TOKEN=«abc» npm publish',
  'API_TOKEN=«q7Zx2LmN9pRt4» deploy now',
  'A_TOKEN=«1» B_TOKEN=«2» RETRIES=12',
  'export API_KEY=«one\\ two»; echo done',
  `export API_KEY='«it'"'"'s here'» && run`,
  `SECRET_KEY='«django-insecure-7x!(@ #»' # django`,
  `SECRET='«ends in \\»' ok`,
  'declare -x GH_TOKEN="«a \\"b\\" c»"',
  '$env:API_KEY = "«a b»"',
  'set -gx NPM_TOKEN «abc»',
  'ENV APP_SECRET «abc»',
  'docker run -e "DB_PASSWORD=«a b»" image',
  'mysql --password=«abc» --token «def» shop',
  'level=info token=«abc» user=ann',
  'GET /v1?access_token=«abc»&page=2 HTTP/1.1',
  'Server=db;Password=«a!b»;Database=shop',
  '//registry.example/:_authToken=«abc»',
  'PRIVATE_KEY="«line one»\n«line two=»"',
  'TOKEN="«truncated»\nsay "hello" now',
  'TOKEN=«abc\\»\n«def» run',
  'API_TOKEN: «abc»',
  '  password: «correct horse, battery» # a comment',
  `  - secret: '«it''s»'`,
  'password: |\n  «first row»\n  «second row»\nuser: ann',
  'password:\n  «on the next row»\nuser: ann',
  '{user: ann, password: «a b», port: 1}',
  '- name: DB_PASSWORD\n  value: «abc»',
  'web-1  | api-key: «a b»',
  '"CLIENT_SECRET": "«a\\"b\\\\»",',
  '{"accessToken":"«abc»","apiKey":«1234»,"user":"ann"}',
  '{"body":"{\\"password\\":\\"«a\\\\\\"b»\\",\\"user\\":\\"ann\\"}"}',
  '{"Env":["TOKEN=«abc»","HOME=/root"]}',
  '"token": «["a", "b"]», "user": "ann"',
  'API_KEY = "«abc»"',
  'aws_secret_access_key = «a/b+c»',
  'const apiKey: string = `«abc»`;',
  'const stripeKey =\n  «"abc"»',
  `password: str = b'«abc»'`,
  'SECRET = """«a»\n«b»"""',
  'SECRET = "«a" + "b»"',
  'token := "«abc»"',
  'password <- "«abc»"',
  `const API_KEY: &'static str = "«abc»";`,
  `['password' => '«abc»', 'user' => 'ann']`,
  `os.environ["API_KEY"] = "«abc»"`,
  `connect(user="ann", password="«abc»", port=1)`,
  `define('DB_PASSWORD', '«abc»');`,
  '#define API_KEY "«abc»"',
  'secret = <<EOT\n«abc»\nEOT',
  '<password>«a b»</password>',
  'authorization: bearer «abc»',
  `curl -H 'Authorization: Basic «YTpi»' -H "X-Api-Key: «abc»" host`,
  'curl -u «ann:hunter22» https://api.example',
  `curl -sSu '«ann:a b;c»' -H 'Accept: a;b' \\\n  --proxy-user «bob:x» host | sort -u names`,
  'curl -u«abc123:» host',
  'http -a «ann:abc» example.com',
  'mysql -u root -p«abc» shop',
  'sshpass -p «abc» ssh -p 2222 host',
  'docker login -u ann -p "«abc»" registry.example',
  'redis-cli -h cache -a «abc» ping',
  'REDIS_URL=redis://«:abc»@cache.example:6379',
  'amqp://«app:p@ss/w#r?d»@mq.example:5672/a@b ok',
  'postgres://«app:12/ab»@db/shop',
  'API_KEY_2=«abc»',
  'DB_PASSWORD_PROD=«abc»',
  'const apiTokenStaging = "«abc»"',
  'DB_PASS=«/1»',
  'PASS=«abc»',
  'DBPASS=«abc»',
  'dbPass = "«abc»"',
  `auth: { user: 'ann', pass: '«abc»' }`,
  'pwd: «hunter2»',
  'Server=db;Uid=sa;Pwd=«abc»;',
  '"passwords": «["a", "b"]»',
  'GITHUB_PAT=«abc»',
  'CREDENTIALS=«ann:abc»',
  '//registry.example/:_auth=«YTpi»',
  'Your new token:\n  «abc»',
  `const password = «process.env.PASSWORD || 'abc'»`,
  'password = «correct.horse»',
  'password= «hunter»',
  'char password[] = "«abc»";',
  'https://«token»@git.example/a.git',
  '{"a":"jdbc:x+y://«a:b»@db","mail":"ann@example.com"}',
  'PASSWORD=«hunter22»\nlogging in with «hunter22» now',
])('the value in %j is masked, and nothing else', (template, { studio }) => expectMasked(studio, template))

test.for([
  'PASSWORD=',
  'Password:',
  'TOKEN= make all',
  'PASSWORD=""',
  'secret:\n  name: shop',
  'max_tokens: 4096\nTOKEN_COUNT=5\nmonkey=banana\nkey: value\nPWD=/work',
  'if (token === other || password == input) tokens.map(token => token.id)',
  'function login(password: string, token: null) {',
  'use auth::Token::new;',
  'if not api_key:\n    raise ValueError("missing")\n    log(1)',
  'if token:\n    return',
  'class AccessToken:\n    def refresh(self):\n        pass',
  '  case token:\n    handle()',
  'Enter your password:\n  Sorry, try again.',
  'const token = req.headers.authorization',
  'const password = await readPassword(user, options);',
  'id = Column(Integer, primary_key=True)',
  `const sortKey = 'created_at'\nqueryKey: ['todos', id]\nforeign_key: :shop_id`,
  '--- PASS: TestLogin2 (0.00s)\npass: 12\npass=3 fail=0\nbypass=cache\nconst firstPass = parse(source)',
  `fetch(url, { credentials: 'include' })\nGOOGLE_APPLICATION_CREDENTIALS=/etc/app.json\nOLDPWD=/work`,
  'PASSWORD_FILE=/run/secrets/db\nUSE_AUTH=true',
  '  --token <TOKEN>  the token',
  'curl -u $LOGIN --user-agent flock host\nmysql -u root -p shop\ndocker run -u 1:1 -p 80:80 app',
  'curl -s host && git push -u origin main',
  'https://registry.example/@scope/name http://localhost:3000/@vite/client file:///a/b@c',
  '{"url":"http://example.com","mail":"ann@example.com"}',
])('%j holds no secret', (template, { studio }) => expectMasked(studio, template))

test('a value that the terminal or a program wrapped is masked on every row', async ({ studio }) => {
  const size = { cols: 30, rows: 5 }
  await expectMasked(studio, `PASSWORD=«${'a!b#'.repeat(100)}»`, size)
  await expectMasked(studio, '  API_TOKEN=«q7Zx!2LmN9pRt4VwY6»\n  «bCd8» is set', size)
  await expectMasked(studio, '│ TOKEN=«q7Zx!2LmN» │\n│ «9pRt»            │', size)
})

test('a value that ends at the last column does not take in the next line', async ({ studio }) => {
  const size = { cols: 30, rows: 5 }
  for (const next of ['continued', 'HOST=example', '  user: ann', 'build 12 passed'])
    await expectMasked(studio, `TOKEN=«q7Zx2LmN9pRt4VwY6bCd8FgH»\n${next}`, size)
})

test('a bearer token does not take in the next line', ({ studio }) =>
  expectMasked(studio, 'sent Bearer «q7Zx2LmN9pRt4VwY6bCd8FgH»'))

test('colours inside a name and a value stay, and the value goes', async ({ studio }) => {
  const template = '\x1b[34m"pass\x1b[1mword"\x1b[0m\x1b[K: \x1b[32m"«a!»\x1b[31m«b»"\x1b[0m a b\n'
  const pane = recordWrites(studio, [removeMarkers(template)])
  expect(await exportOutput(studio, pane, 'v3')).toBe(maskMarked(template))
  expect(await exportOutput(studio, pane, 'text')).toBe('"password": "***" a b\n')
})

test('a short value is masked when it is typed between other output, overwritten or in a title', async ({
  studio,
}) => {
  const keys = [...'token=Z%Q'].map((key, index) => `\x1b[9;1Hspin\x1b[1;${index + 1}H${key}`)
  const pane = recordWrites(studio, [...keys, '\x1b[2J', 'secret=Z%\rgone     ', '\x1b]0;password=Q%\x07'])
  for (const format of ExportFormat.options)
    expect(await exportOutput(studio, pane, format)).not.toMatch(/[Z%Q]/)
})

test('a value is masked across chunks, also one that is longer than a chunk', async ({ studio }) => {
  const pane = recordWrites(studio, [
    `${'\0'.repeat(CHUNK_BYTES)}PASSW`,
    `ORD=Z%\nTOKEN=${'Z%Q'.repeat(CHUNK_BYTES / 3)}`,
    'Z%Q'.repeat(20_000),
    'Z%\nend\n',
  ])
  for (const format of ['raw', 'text'] as const) {
    const output = await exportOutput(studio, pane, format)
    expect([/[Z%Q]/.test(output), output.slice(-6)]).toEqual([false, '*\nend\n'])
  }
})

test('each argument of the command is masked in the header', async ({ studio }) => {
  const pane = recordWrites(studio, ['ok'])
  pane.row.command = ['env', 'PASSWORD=a b', 'run', '--token', 'c']
  const { pieces } = await exportRecording(studio.reader, pane.row, { format: 'v3', redact: true })
  expect(parseCast([...pieces].join(''), 'export').command).toBe('env PASSWORD=*** run --token *')
})

test('any quoted value is masked at any width and however it is split into writes', async ({ studio }) => {
  const name = fc.constantFrom('db_password', 'API_KEY', 'clientSecret', 'Auth-Token')
  const syntax = fc.constantFrom('N=V', 'export N=V', 'N: V', '{"N": V}', 'let N = V;')
  const value = fc.string({ minLength: 1, maxLength: 60 })
  const property = fc.asyncProperty(
    fc.tuple(name, syntax, value, fc.integer({ min: 10, max: 60 }), fc.integer({ min: 1, max: 40 })),
    async ([key, form, secret, cols, writeLength]) => {
      const literal = `"«${JSON.stringify(secret).slice(1, -1)}»"`
      const template = `${form.replace(/[NV]/g, (slot) => (slot === 'N' ? key : literal))}\nthe next line\n`
      const writes = removeMarkers(template).match(new RegExp(`[^]{1,${writeLength}}`, 'g'))
      const pane = recordWrites(studio, writes, { cols, rows: 24 })
      const render = (output: string) => {
        const screen = new Screen({ cols: 200, rows: 5 })
        screen.write(output.replaceAll('\n', '\r\n'))
        return screen.text()
      }
      for (const format of ['v3', 'text'] as const)
        expect(render(await exportOutput(studio, pane, format))).toBe(render(maskMarked(template)))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 100 })
})
