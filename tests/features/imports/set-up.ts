/** A repository and a home that other agents have been used in. */
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Answer, Question } from '../../../src/protocol/questions.ts';
import { resultsSent } from '../../support/calls.ts';
import { writeFiles } from '../../support/machine.ts';
import { setUp } from '../setting.ts';

type Files = Record<string, string | Uint8Array | object>;

/** An object is saved as JSON. */
export function asFiles(files: Files) {
  const isText = (content: unknown) => typeof content === 'string' || content instanceof Uint8Array;

  return Object.fromEntries(
    Object.entries(files).map(([name, content]) => [
      name,
      isText(content) ? content : JSON.stringify(content),
    ]),
  ) as Record<string, string>;
}

/** Accepts what is imported, and neither a merge nor a call. */
export function accept(question: Question): Answer {
  return question.kind === 'confirm' ? !question.title.startsWith('Merge') : null;
}

export const hook = (event: string, command: string, matcher?: string) => ({
  [event]: [{ matcher, hooks: [{ type: 'command', command }] }],
});

export async function setUpOthers(project: Files = {}, home: Files = {}) {
  const stage = await setUp(asFiles(project));
  const { machine, server, replies } = stage;

  mkdirSync(join(machine.project, '.git'));
  writeFiles(machine.home, asFiles(home));

  async function open(options: Parameters<typeof stage.open>[0] = {}) {
    const chat = await stage.open({ answer: accept, ...options });

    /** What the model is told of the call, or `asked` when it needed approval. */
    async function call(made: { name: string; args: object }) {
      const before = chat.questions.length;

      replies.push({ calls: [made] });
      await chat.send('Go.');

      return chat.questions.length > before ? 'asked' : resultsSent(server).at(-1);
    }

    return { ...chat, call, report: async () => (await chat.command('/import')).text };
  }

  return { ...stage, open };
}
