export const MEGABYTE = 1024 * 1024;

export interface Limits {
  fileBytes: number;
  /** Files and directories covered in one workspace. */
  entries: number;
  coveredBytes: number;
  /** How long one snapshot goes on taking in files that it has not seen before. */
  intakeMs: number;
  storeBytes: number;
  turns: number;
}

export const LIMITS: Limits = {
  fileBytes: 20 * MEGABYTE,
  entries: 200_000,
  coveredBytes: 1024 * MEGABYTE,
  intakeMs: 20_000,
  storeBytes: 2048 * MEGABYTE,
  turns: 200,
};
