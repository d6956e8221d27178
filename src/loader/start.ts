/** The program behind each `bin` name. The build fills in the two constants. */
import type { main } from '../main.ts';
import { createChunkLoader } from './chunks.ts';

declare const MAIN_CHUNK: string;
declare const COMMAND_NAME: string;

const program = createChunkLoader(__dirname)(MAIN_CHUNK) as { main: typeof main };

void program.main(COMMAND_NAME);
