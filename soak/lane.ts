/** A process that soaks one chat, and prints a line of JSON for each turn. */
import { soakChat } from './chat.ts';
import { UMASK } from './work.ts';

process.umask(UMASK);
await soakChat(JSON.parse(process.argv[2] ?? ''), (report) => console.log(JSON.stringify(report)));
