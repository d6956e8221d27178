/** A chat as sizes and timing only: read from a recording, or made from a seed. */

export interface Step {
  /** Since the request before. */
  seconds: number;
  /** In characters, as are the rest. */
  user: number;
  reply: number;
  /** Absent when the reply ends the turn. */
  call?: { arguments: number; result: number };
}

const COLUMNS = ['seconds_since_last_request', 'user_chars', 'reply_chars', 'argument_chars', 'result_chars'];
/** About the most that one of our tools returns. */
const MAX_RESULT_CHARACTERS = 50_000;

export function parseSteps(csv: string): Step[] {
  const [header = [], ...rows] = csv
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => line.split(',').map((field) => field.trim()));

  if (rows.length === 0 || ![...COLUMNS, 'tool'].every((name) => header.includes(name))) {
    throw new Error(
      `A recording needs a row for each request, under the columns tool, ${COLUMNS.join(', ')}.`,
    );
  }

  return rows.map((row, index) => {
    const numbers = COLUMNS.map((name) => Number(row[header.indexOf(name)]));
    const [seconds = 0, user = 0, reply = 0, args = 0, result = 0] = numbers;

    if (!numbers.every((number) => number >= 0)) {
      throw new Error(`Row ${index + 1} of the recording holds something that is not a size: ${row.join()}`);
    }

    return {
      seconds,
      user,
      reply,
      call: row[header.indexOf('tool')] ? { arguments: args, result } : undefined,
    };
  });
}

export function withMoreOutput(steps: Step[], factor: number): Step[] {
  return steps.map(({ call, ...step }) => ({
    ...step,
    call: call && {
      ...call,
      result: Math.max(call.result, Math.min(MAX_RESULT_CHARACTERS, call.result * factor)),
    },
  }));
}

export interface Shape {
  length: number;
  /** The mean size of a result, in characters. */
  output: number;
  /** The share of results that are as large as a tool allows. */
  bursts?: number;
  /** The share of turns that begin after a ten-minute pause. */
  pauses?: number;
}

export function seededSteps(seed: number, { length, output, bursts = 0, pauses = 0 }: Shape): Step[] {
  let state = seed;
  let startsTurn = true;

  function random(): number {
    state = (state * 48_271) % 2_147_483_647;

    return state / 2_147_483_647;
  }

  const around = (mean: number): number => Math.ceil(-mean * Math.log(random()));

  return Array.from({ length }, () => {
    const seconds = startsTurn && random() < pauses ? 600 : 5;
    const user = startsTurn ? around(150) : 0;
    const result = random() < bursts ? MAX_RESULT_CHARACTERS : around(output);

    startsTurn = random() < 0.12;

    return {
      seconds,
      user,
      reply: around(120),
      call: startsTurn ? undefined : { arguments: around(400), result },
    };
  });
}
