export const MEGABYTE = 1024 * 1024;

export interface Limits {
  fileBytes: number;
  ignoredFileBytes: number;
  /** An ignored directory that holds more than either of these is left out, like a build folder. */
  ignoredFolderEntries: number;
  ignoredFolderBytes: number;
  /** Files and directories in one workspace. */
  entries: number;
  coveredBytes: number;
  storeBytes: number;
  turns: number;
}

export const LIMITS: Limits = {
  fileBytes: 20 * MEGABYTE,
  ignoredFileBytes: 10 * MEGABYTE,
  ignoredFolderEntries: 1000,
  ignoredFolderBytes: 100 * MEGABYTE,
  entries: 500_000,
  coveredBytes: 1024 * MEGABYTE,
  storeBytes: 2048 * MEGABYTE,
  turns: 200,
};
