// node fix.mjs "Fix the failing test"
import { createEngine } from 'banana';

const engine = await createEngine({
  approve: ({ call, personOnly }) => !personOnly && (call.diff !== undefined || call.command === 'npm test'),
});

try {
  const chat = await engine.openChat();
  const result = await chat.send(process.argv[2] ?? 'Explain this project.', {
    onEvent: (event) => event.type === 'text' && process.stdout.write(event.text),
  });

  console.log(`\n${result.outcome}: ${result.files.map(({ path }) => path).join(', ') || 'no file changed'}`);
} finally {
  await engine.close();
}
