/** What the package exports. The build fills in the constant. */
import type * as library from '../library.ts';
import { createChunkLoader } from './chunks.ts';

declare const LIBRARY_CHUNK: string;

export const { createEngine } = createChunkLoader(__dirname)(LIBRARY_CHUNK) as typeof library;
