import manifest from '../package.json' with { type: 'json' };

export async function main(name: string): Promise<void> {
  process.stdout.write(`${name} ${manifest.version}\n`);
}
