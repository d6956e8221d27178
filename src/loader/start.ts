/** The program behind each `bin` name. The build fills in the constants. */
import type { main } from '../main.ts';
import { createChunkLoader, type Packs } from './chunks.ts';

declare const PACKS: Packs;
declare const MAIN_CHUNK: string;
declare const COMMAND_NAME: string;

const program = createChunkLoader(__dirname, PACKS)(MAIN_CHUNK) as { main: typeof main };

void program.main(COMMAND_NAME);
