import { join } from 'node:path';
import type { Directories } from '../../platform/environment.ts';

export function mcpPaths(directories: Directories, root: string): { user: string; project: string } {
  return { user: join(directories.config, 'mcp.json'), project: join(root, '.banana', 'mcp.json') };
}
