/** The engine in this process, on a throwaway machine, against a scripted model. */
import { onTestFinished } from 'vitest';
import type { EngineOptions } from '../../src/engine/configuration/options.ts';
import { createBanana } from '../../src/features/index.ts';
import type { EngineEvent } from '../../src/protocol/events.ts';
import type { Answer, Question } from '../../src/protocol/questions.ts';
import type { createMachine } from './machine.ts';
import type { ModelServer } from './model-server/index.ts';

interface OpenOptions extends Partial<EngineOptions> {
  resume?: string | true;
  env?: Record<string, string>;
  /** Returning undefined leaves the question pending. */
  answer?: (question: Question) => Answer | undefined;
}

export async function openChat(
  machine: ReturnType<typeof createMachine>,
  server: ModelServer,
  options: OpenOptions = {},
) {
  const client = createBanana({
    host: { env: { ...machine.env, ...options.env }, cwd: machine.project, home: machine.home },
    interactive: true,
    choice: { baseUrl: server.url, model: 'scripted' },
    ...options,
  });
  const events: EngineEvent[] = [];
  const questions: Question[] = [];
  const notices: string[] = [];

  onTestFinished(() => client.close());
  client.subscribe((event) => {
    events.push(event);

    if (event.type === 'notice') {
      notices.push(event.text);
    }

    if (event.type === 'question') {
      const answer = options.answer?.(event.question);

      questions.push(event.question);

      if (answer !== undefined) {
        void client.answer(event.question.id, answer);
      }
    }
  });
  await client.start();

  const { status, messages } = await client.openChat({ resume: options.resume });

  return {
    client,
    id: status.id,
    status,
    messages,
    events,
    questions,
    notices,
    send: (text: string) => client.send(status.id, text),
    command: (line: string) => client.runCommand(status.id, line),
  };
}
