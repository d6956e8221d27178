/** A header's value, and the credential alone where a scheme such as `Bearer` comes before it. */
export function secretsInHeader(value: string): string[] {
  return [value.trim(), value.trim().replace(/^(bearer|basic|token) +/i, '')];
}
