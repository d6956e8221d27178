import type { Client } from '../protocol/client/client.ts';

/** A client that is opened at its first use, so that a front end can draw before then. */
export function deferClient(open: () => Promise<Client>): Client {
  let loading: Promise<Client> | undefined;

  function engine(): Promise<Client> {
    loading ??= open();

    return loading;
  }

  return {
    subscribe(listener): () => void {
      // A failure to open is reported by `start`.
      const subscribed = engine().then(
        (client) => client.subscribe(listener),
        () => undefined,
      );

      return () => void subscribed.then((unsubscribe) => unsubscribe?.());
    },
    start: async () => (await engine()).start(),
    openChat: async (choice) => (await engine()).openChat(choice),
    status: async (chatId) => (await engine()).status(chatId),
    send: async (chatId, prompt) => (await engine()).send(chatId, prompt),
    steer: async (chatId, text) => (await engine()).steer(chatId, text),
    suggest: async (chatId, query) => (await engine()).suggest(chatId, query),
    interrupt: (chatId) => void engine().then((client) => client.interrupt(chatId)),
    answer: async (questionId, answer) => (await engine()).answer(questionId, answer),
    listCommands: async (only) => (await engine()).listCommands(only),
    runCommand: async (chatId, line) => (await engine()).runCommand(chatId, line),
    service: async (name) => (await engine()).service(name),
    close: async () => (await loading?.catch(() => undefined))?.close(),
  };
}
