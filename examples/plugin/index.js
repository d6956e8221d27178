// @ts-check

/** @param {string} text */
function countWords(text) {
  return text.match(/\S+/g)?.length ?? 0;
}

/** Shows the shape of a provider. It has no model: it repeats the last line that it is sent. */
class EchoProvider {
  /** @type {{ role: string, content: string }[]} */
  messages = [];

  static getModels() {
    return [
      { name: 'As it is', value: 'plain' },
      { name: 'In capitals', value: 'loud' },
    ];
  }

  /** @param {import('banana/plugin').PluginConfig} config */
  constructor(config) {
    this.isLoud = config.model === 'loud';
  }

  /** @param {string | import('banana/plugin').PluginMessage} input */
  async sendMessage(input) {
    const text = typeof input === 'string' ? input : input.text;
    const line = text.slice(text.lastIndexOf('\n') + 1);
    const reply = this.isLoud ? line.toUpperCase() : line;

    this.messages.push({ role: 'user', content: text }, { role: 'assistant', content: reply });

    return reply;
  }
}

/** @type {import('banana/plugin').Plugin} */
export default function init(api) {
  api.registerProvider('echo', 'Echo (no model)', EchoProvider);

  api.registerCommand('words', 'Count the words that follow', (args) => {
    console.log(`${args.length} words`);
  });

  api.registerTool(
    {
      name: 'count_words',
      description: 'Count the words in a text.',
      parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    },
    ({ text }) => ({ words: countWords(String(text)) }),
  );

  api.onBeforeMessage(({ text }) => text.replace(/^tldr\b/i, 'Summarise in three lines:'));

  api.onAfterMessage((text, config) => {
    return config.showWordCount ? `${text}\n\n(${countWords(text)} words)` : undefined;
  });
}
