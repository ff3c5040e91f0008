import { disableAsarSupport } from '../store/asar.ts'
import { useCompileCache } from '../store/compile-cache.ts'

disableAsarSupport()
useCompileCache()
void import('./main.ts')
