/** Reads files that hold no deny rule. A faulty one is noted, and counts as empty. */

import { readFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { readJsonFile, readSettingsText } from '../../config/json-file.ts';
import { tryJson } from '../../platform/fallback.ts';
import { statusOf } from '../../platform/files.ts';
import { isRecord } from '../../platform/records.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Findings } from './findings.ts';

const MAX_STATE_MEGABYTES = 128;

type Fields = Record<string, unknown>;

async function orNothing({ faults }: Findings, read: () => Promise<Fields | undefined>): Promise<Fields> {
  try {
    return (await read()) ?? {};
  } catch (error) {
    faults.push(messageOf(error));

    return {};
  }
}

export function readJson(path: string, findings: Findings): Promise<Fields> {
  return orNothing(findings, async () => (await readJsonFile(path))?.parse(z.looseObject({})));
}

/** For JSON that only a program writes, which grows far past our limit for settings. */
export function readState(path: string, findings: Findings): Promise<Fields> {
  return orNothing(findings, async () => {
    const status = statusOf(path);

    if (status && (!status.isFile() || status.size > MAX_STATE_MEGABYTES * 1024 * 1024)) {
      throw new Error(`Cannot read ${path}: it is not a regular file of at most ${MAX_STATE_MEGABYTES} MB.`);
    }

    const value = status ? tryJson(readFileSync(path, 'utf8').trim() || '{}') : {};

    // The parser's own message would quote the file, which may hold a key.
    if (!isRecord(value)) {
      throw new Error(`Cannot read ${path}: it is not a JSON object.`);
    }

    return value;
  });
}

export function readToml(path: string, findings: Findings): Promise<Fields> {
  return orNothing(findings, async () => {
    const text = readSettingsText(path);

    if (text === undefined) {
      return undefined;
    }

    const { parse, TomlError } = await import('smol-toml');

    try {
      return parse(text);
    } catch (error) {
      throw new Error(`${path}:${error instanceof TomlError ? error.line : 1}: not valid TOML.`);
    }
  });
}

/** What another program wrote may have any shape, and a part of the wrong shape counts as empty. */
export function recordIn(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function textsIn(value: unknown): string[] {
  return [value].flat().filter((each) => typeof each === 'string');
}
