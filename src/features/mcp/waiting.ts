/** Resolves when `work` settles, the time is up or `signal` aborts. The work itself goes on. */
export function waitAtMost(work: Promise<unknown>, limitMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(stop, signal?.aborted ? 0 : Math.max(0, limitMs));

    function stop(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
      resolve();
    }

    signal?.addEventListener('abort', stop);
    work.then(stop, stop);
  });
}
