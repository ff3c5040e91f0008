import { create } from 'zustand'
import { MACHINE_HEADER } from '../../core/api/window.ts'

interface Machine {
  /** The destination of `flk connect`. A page that shows this machine has none. */
  name?: string
  /** `unreachable`: `flk connect` serves the page, but its link is down. `none`: nothing serves the page. */
  answer: 'ok' | 'unreachable' | 'none'
}

export const useMachine = create<Machine>(() => ({ answer: 'ok' }))

export const machineName = () => useMachine.getState().name

export async function hostAnswers(): Promise<boolean> {
  const response = await fetch('/', { method: 'HEAD', cache: 'no-store' }).catch(() => undefined)
  if (!response) useMachine.setState({ answer: 'none' })
  else {
    const name = decodeURIComponent(response.headers.get(MACHINE_HEADER) ?? '') || undefined
    useMachine.setState({ name, answer: response.ok ? 'ok' : 'unreachable' })
  }
  return response?.ok ?? false
}
