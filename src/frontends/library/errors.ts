import { BananaError, documentedCode } from '../../protocol/errors.ts';

/** The library's users match on the codes that its manual lists. */
export async function withDocumentedCode<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof BananaError ? Object.assign(error, { code: documentedCode(error.code) }) : error;
  }
}
