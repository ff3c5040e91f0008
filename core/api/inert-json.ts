/** JSON that cannot steer a terminal. `JSON.stringify` leaves the 8-bit controls as they are. */
export function inertJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\x7f-\x9f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  )
}
