import { useEffect, useState } from 'react'
import type { Contract } from '../../core/api/contract.ts'
import type { Params, Result } from '../../core/api/method.ts'
import { messageOf } from '../../core/api/refusal.ts'
import { call, useConnection } from './connection.ts'
import { useShownMoment } from './view.ts'

/** Neither is set while the host has yet to answer. */
export type Answer<T> = { value?: T; problem?: string }

/** The methods that can answer for a past moment, with the parameter that takes it. Null if no moment matters. */
const MOMENT_PARAMETERS: Partial<Record<keyof Contract, string | null>> = {
  'claim.trace': 'at',
  'field.history': 'until',
  'diff.claim': null,
  'diff.patch': null,
}

/**
 * Asks the host, and again whenever `freshness` changes or the host comes back. The last answer to the same
 * question stays until the next arrives. With no `params` nothing is asked. Where the window shows a past
 * moment, it asks about that moment, or not at all if the method knows only the present.
 */
export function useAnswer<Name extends keyof Contract>(
  name: Name,
  params: Params<Contract[Name]> | undefined,
  freshness?: unknown,
): Answer<Result<Contract[Name]>> {
  const moment = useShownMoment()
  const parameter = moment === undefined ? null : MOMENT_PARAMETERS[name]
  const at = parameter ? moment : undefined
  const question = parameter === undefined ? undefined : (JSON.stringify(params) as string | undefined)
  const connected = useConnection(({ status }) => status === 'connected')
  const [answer, setAnswer] = useState<Answer<Result<Contract[Name]>> & { question?: string }>({})
  useEffect(() => {
    if (!question || !connected) return
    let wanted = true
    call(name, { ...JSON.parse(question), ...(parameter && { [parameter]: at }) }).then(
      (value) => wanted && setAnswer({ question, value }),
      (error) => wanted && setAnswer({ question, problem: messageOf(error) }),
    )
    return () => void (wanted = false)
  }, [name, question, parameter, at, freshness, connected])
  return answer.question === question ? answer : {}
}
