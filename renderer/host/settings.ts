import { Settings } from '../../core/api/settings.ts'
import { rowOf, useRow } from './view.ts'

const DEFAULT_SETTINGS = Settings.parse({})

export const useSettings = (): Settings => useRow('settings', 'settings')?.values ?? DEFAULT_SETTINGS
export const currentSettings = (): Settings => rowOf('settings', 'settings')?.values ?? DEFAULT_SETTINGS
