import type * as z from 'zod/mini';
import type { jobSchema } from './job-schema.ts';

export type JobInfo = z.infer<typeof jobSchema>;

export function countRunning(jobs: readonly JobInfo[]): number {
  return jobs.filter(({ state }) => state === 'running').length;
}
