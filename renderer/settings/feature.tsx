import { AArrowDown, AArrowUp, Settings as Gear, SunMoon } from 'lucide-react'
import { useId, type ReactNode } from 'react'
import { Settings } from '../../core/api/settings.ts'
import { keysProblem } from '../../core/api/keys.ts'
import { isMac } from '../commands/keys.ts'
import { call } from '../host/connection.ts'
import { currentSettings, useSettings } from '../host/settings.ts'
import { useRow } from '../host/view.ts'
import type { Feature } from '../shell/feature.ts'
import { showPage } from '../shell/navigation.ts'
import { useAutosave } from '../ui/autosave.ts'
import { Button } from '../ui/button.tsx'
import { useTheme } from '../ui/theme.ts'
import { attempt } from '../ui/toasts.tsx'
import { KeyTable } from './key-table.tsx'
import { parseNumber } from './setting-text.ts'
import styles from './settings.module.css'

type Name = Exclude<keyof Settings, 'keys'>

const save = (name: Name, value: unknown) => attempt(call('settings.set', { [name]: value }))

interface ControlProps {
  name: Name
  id: string
  'aria-describedby': string
}

const UNITS: Partial<Record<Name, string>> = { font_size: 'px' }

/** The control follows from the setting's type. */
function Control({ name, ...named }: ControlProps) {
  const value = useSettings()[name]
  const schema = Settings.shape[name].unwrap()
  if (typeof value === 'boolean')
    return (
      <input
        {...named}
        type="checkbox"
        checked={value}
        onChange={(event) => save(name, event.target.checked)}
      />
    )
  if ('enum' in schema) {
    return (
      <select {...named} value={value} onChange={(event) => save(name, event.target.value)}>
        {schema.options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    )
  }
  return <TextControl name={name} value={value} {...named} />
}

/** It is saved on Enter, on Esc or on leaving it. Emptied, it goes back to its default. */
function TextControl({ name, value, ...named }: ControlProps & { value: string | number }) {
  const isNumber = typeof value === 'number'
  const parse = (text: string) => (isNumber ? parseNumber(text, UNITS[name]) : text)
  const field = useAutosave(`setting/${name}`, String(value), async (text) =>
    call('settings.set', { [name]: text === '' ? null : parse(text) }),
  )
  return (
    <>
      <input
        {...named}
        {...field.fieldProps}
        inputMode={isNumber ? 'decimal' : 'text'}
        spellCheck={false}
        onKeyDown={(event) => event.key === 'Enter' && field.save()}
      />
      {field.problem && (
        <p className={styles.problem} role="alert">
          Not saved: {field.problem}
        </p>
      )}
    </>
  )
}

function Setting({ name, label, children }: { name: Name; label: string; children?: ReactNode }) {
  const id = useId()
  return (
    <div className={styles.setting}>
      <div>
        <label htmlFor={id}>{label}</label>
        <small id={`${id}-hint`}>{children}</small>
      </div>
      <Control name={name} id={id} aria-describedby={`${id}-hint`} />
    </div>
  )
}

function useProblem(): string | undefined {
  const row = useRow('settings', 'settings')
  return row && (row.problem ?? keysProblem(row.values.keys, isMac))
}

function SettingsPage() {
  const problem = useProblem()
  const row = useRow('settings', 'settings')
  return (
    <div className={styles.page}>
      <p className="faint">
        These are kept in <code>{row?.file}</code>, which you can also edit.
      </p>
      {problem && (
        <p className={styles.problem} role="alert">
          {problem}
        </p>
      )}
      <h3>General</h3>
      <Setting name="theme" label="Theme" />
      <Setting name="notifications" label="Notifications">
        Once for each thing that needs you, and never for a pane in view.
      </Setting>
      <Setting name="needs_you_command" label="Command when something needs you">
        For a sound, or a message to your phone. It gets the item as JSON on its input.
      </Setting>
      <Setting name="editor" label="Editor">
        The command behind Open in editor. Left empty, it is the first that Flock finds.
      </Setting>
      <h3>Terminal</h3>
      <Setting name="font_family" label="Font">
        JetBrains Mono is built in. Any installed font works.
      </Setting>
      <Setting name="font_size" label="Font size" />
      <Setting name="line_height" label="Line height" />
      <Setting name="cursor_style" label="Cursor" />
      <Setting name="copy_on_select" label="Copy on select" />
      {isMac && (
        <Setting name="option_as_meta" label="Option as Meta">
          Option+B and the like reach the shell as Meta keys, and type no special characters.
        </Setting>
      )}
      <Setting name="gpu" label="Draw with the GPU">
        Faster, with unbroken box drawing. Turn it off if text looks wrong.
      </Setting>
      <Setting name="screen_reader" label="Screen reader mode">
        Reads out new output, and lets a screen reader move through the lines.
      </Setting>
      <h3>Keys</h3>
      <p className="faint">Choose a key and press the new one. Backspace leaves a command with none.</p>
      <KeyTable />
    </div>
  )
}

const open = () => showPage('Settings', <SettingsPage />)

function SettingsProblem() {
  return useProblem() ? (
    <Button small variant="danger" onClick={open}>
      The settings file has an error
    </Button>
  ) : null
}

const group = 'Window'
function createFontStep(step: number) {
  const getSize = () => currentSettings().font_size + step
  return {
    when: () => Settings.shape.font_size.safeParse(getSize()).success,
    run: () => save('font_size', getSize()),
  }
}

export const settingsFeature: Feature = {
  toolbar: SettingsProblem,
  commands: [
    { id: 'settings.open', title: 'Settings', group, icon: Gear, key: 'Mod+Comma', run: open },
    {
      id: 'theme.toggle',
      title: 'Switch between light and dark',
      group,
      icon: SunMoon,
      run: () => save('theme', useTheme.getState() === 'dark' ? 'light' : 'dark'),
    },
    { id: 'font.larger', title: 'Larger terminal font', group, icon: AArrowUp, ...createFontStep(1) },
    { id: 'font.smaller', title: 'Smaller terminal font', group, icon: AArrowDown, ...createFontStep(-1) },
    {
      id: 'screen_reader.toggle',
      title: 'Toggle screen reader mode',
      group,
      run: () => save('screen_reader', !currentSettings().screen_reader),
    },
  ],
}
