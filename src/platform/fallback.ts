/** What `work` returns, or `fallback` if it throws. For work whose failure needs no report, whatever the cause. */
export function tryOr<Value, Fallback>(work: () => Value, fallback: Fallback): Value | Fallback {
  try {
    return work();
  } catch {
    return fallback;
  }
}

/** Undefined for text that is not JSON. Nothing checks that the value has the type `Value`. */
export function tryJson<Value = unknown>(text: string): Value | undefined {
  return tryOr(() => JSON.parse(text), undefined);
}
