// What the tour and the stand-ins must agree on. A task's name is also that of its pane and of its voice in a claim.

export const STAND_IN = 'stand-in'

export const DISCOUNT = { name: 'stand-in.discount', prompt: 'Let total() take a discount.' }
export const SHIPPING = { name: 'stand-in.shipping', prompt: 'Make shipping free from 50.' }
