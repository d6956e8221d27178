/** What the package exports. The build fills in the constants. */
import type * as library from '../library.ts';
import { createChunkLoader, type Packs } from './chunks.ts';

declare const PACKS: Packs;
declare const LIBRARY_CHUNK: string;

export const { createEngine } = createChunkLoader(__dirname, PACKS)(LIBRARY_CHUNK) as typeof library;
