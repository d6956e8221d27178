import type { Client } from '../protocol/client/client.ts';
import type { JobInfo } from '../protocol/jobs.ts';

export interface JobsResult {
  text: string;
  /** As they are after the command. */
  jobs: JobInfo[];
}

/** `/jobs`, for a front end that has no slash commands. */
export async function runJobs(client: Client, chatId: string, argument?: string | null): Promise<JobsResult> {
  const { text = '' } = await client.runCommand(chatId, `/jobs ${argument ?? ''}`);

  return { text, jobs: [...(await client.snapshot(chatId)).state.jobs] };
}
