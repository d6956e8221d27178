export const MEGABYTE = 1024 * 1024;

export const LIMITS = {
  fileBytes: 20 * MEGABYTE,
  ignoredFileBytes: 10 * MEGABYTE,
  /** An ignored directory that holds more than either of these is left out, like a build folder. */
  ignoredFolderEntries: 1000,
  ignoredFolderBytes: 100 * MEGABYTE,
  /** Files and directories in one workspace. */
  entries: 500_000,
  coveredBytes: 1024 * MEGABYTE,
  /** A snapshot that has more files than this to read borrows those that the user's packs hold. */
  copiedFiles: 1000,
  /** Git is asked whether it ignores this many names at a time. */
  judgedNames: 20_000,
  /** The versions of one file are packed once they take this much. */
  unpackedBytes: 16 * MEGABYTE,
  storeBytes: 2048 * MEGABYTE,
  turns: 200,
};

export type Limits = typeof LIMITS;
