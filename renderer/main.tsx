import './host/no-eval.ts'
import './ui/tokens.css'
import './ui/base.css'
import { createRoot } from 'react-dom/client'
import { listenForKeys } from './commands/keys.ts'
import { placeSources, registerCommands } from './commands/registry.ts'
import { features } from './features.ts'
import { connect } from './host/connection.ts'
import { App } from './shell/app.tsx'
import { followTheme } from './ui/theme.ts'

for (const { commands = [], places } of features) {
  registerCommands(commands)
  if (places) placeSources.push(places)
}
listenForKeys()
followTheme()
void connect()
createRoot(document.getElementById('root')!).render(<App features={features} />)
