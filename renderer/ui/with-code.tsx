/** A sentence from the host, with what it put in backticks set as code. */
export function WithCode({ text }: { text: string }) {
  return text.split(/`([^`\n]+)`/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <code key={index} style={{ padding: 0, background: 'none', fontSize: '0.92em', whiteSpace: 'normal' }}>
        {part}
      </code>
    ),
  )
}
