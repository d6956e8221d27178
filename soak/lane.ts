/** A process that soaks one chat, and prints a line of JSON for each turn. */
import { soakChat } from './chat.ts';
import { UMASK } from './work.ts';

// Exiting removes the chat's home and processes, which dying of the signal would leave.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.once(signal, () => process.exit(1));
}

process.umask(UMASK);
await soakChat(JSON.parse(process.argv[2] ?? ''), (report) => console.log(JSON.stringify(report)));
