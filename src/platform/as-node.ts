/** Add this to the environment of `process.execPath`. The standalone binary then runs a script, as Node would. */
export const AS_NODE = { BANANA_AS_NODE: '1' } as const;
