// Becomes git.exe under Wine, and has the git of the Linux around it do the work. See git-relay.ts.
// Plain JavaScript, because Node embeds it in a program as it is.
const { readFileSync } = require('node:fs');
const { connect } = require('node:net');

const { port, token } = JSON.parse(readFileSync(`${process.execPath}.json`, 'utf8'));
const socket = connect({ port, host: '127.0.0.1', allowHalfOpen: true });
const request = { token, args: process.argv.slice(2), cwd: process.cwd(), env: process.env };

socket.write(`${JSON.stringify(request)}\n`);
process.stdin.pipe(socket);
socket.toArray().then((chunks) => {
  const { code, stdout, stderr } = JSON.parse(Buffer.concat(chunks).toString());

  process.stderr.write(stderr);
  process.stdout.write(Buffer.from(stdout, 'base64'), () => process.exit(code));
});
