import { test as base } from '../e2e/fixture.ts'
import { AgentSandbox } from './agent-sandbox.ts'
import { ScriptedModel } from './model/scripted-model.ts'

export { expect } from '@playwright/test'
export * from './model/script.ts'

export const AGENTS = ['claude', 'codex', 'gemini', 'opencode'] as const

/** `app`, the window in a browser, is there as in any other browser test. */
export const test = base.extend<{ model: ScriptedModel; box: AgentSandbox }>({
  model: async ({}, provide) => {
    const model = await ScriptedModel.start()
    await provide(model)
    model.close()
  },
  box: async ({ model }, provide, info) => {
    const box = new AgentSandbox(model.url)
    box.write({ 'settings.json': '{ "gpu": false }' }, box.home)
    await provide(box)
    if (info.status !== info.expectedStatus) console.log(await box.describePanes())
    await box.dispose()
  },
})
