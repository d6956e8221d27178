/** The programs that build the Android package. */
import { execFile } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const DEBIAN_PACKAGES = {
  aapt: 'aapt',
  aapt2: 'aapt',
  apksigner: 'apksigner',
  java: 'default-jdk-headless',
  javac: 'default-jdk-headless',
  keytool: 'default-jdk-headless',
  mvn: 'maven',
  zipalign: 'zipalign',
};

/** For a JVM that runs for seconds, too short for the optimising compiler to pay. */
export const QUICK_JVM = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

function isInstalled(program: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => {
    try {
      accessSync(join(folder, program), constants.X_OK);

      return true;
    } catch {
      return false;
    }
  });
}

export function requirePrograms(): void {
  const missing = Object.entries(DEBIAN_PACKAGES).filter(([program]) => !isInstalled(program));

  if (missing.length > 0) {
    const programs = missing.map(([program]) => program).join(', ');
    const packages = [...new Set(missing.map(([, name]) => name))].join(' ');

    throw new Error(`Not on PATH: ${programs}. On Debian, run: sudo apt-get install ${packages}`);
  }
}

export async function run(
  program: keyof typeof DEBIAN_PACKAGES,
  args: string[],
  { cwd, env }: { cwd?: string; env?: Record<string, string> } = {},
): Promise<void> {
  try {
    await promisify(execFile)(program, args, { cwd, env: { ...process.env, ...env } });
  } catch (error) {
    const { stdout, stderr, message } = error as Error & { stdout: string; stderr: string };
    const said = `${stdout}${stderr}`.replace(/^\s+(at |\.\.\. ).*\n/gm, '').trim();

    throw new Error(`${program} failed:\n${said || message}`);
  }
}
