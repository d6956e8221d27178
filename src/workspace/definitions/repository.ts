import { ancestorsOf, repositoryTopOf } from '../../platform/paths.ts';

/** From the root of the repository down to `folder`. Outside a repository, only `folder`. */
export function foldersDownTo(folder: string): [string, ...string[]] {
  const top = repositoryTopOf(folder) ?? folder;
  const below = [folder, ...ancestorsOf(folder)].filter((each) => each.length > top.length);

  return [top, ...below.reverse()];
}
