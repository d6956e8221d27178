export type Environment = Readonly<Record<string, string | undefined>>;

/** What `main.ts` reads from the process. Nothing below it looks at the process itself. */
export interface Host {
  env: Environment;
  cwd: string;
  home: string;
}
