import { shell } from '../tests/support/calls.ts';
import { type Figure, runNode, runTask } from './harness.ts';

const OUTPUT_BYTES = 1024 ** 3;
const MAX_PEAK_MB = 130;

/** Has the process report the kernel's own record of its peak, which no sampling could miss. */
const REPORT_PEAK = [
  '--import',
  'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))',
];

function peakMegabytes(stderr: string): number {
  return (Number(/peak (\d+)/.exec(stderr)?.[1]) * 1024) / 1_000_000;
}

export async function measureMemory(): Promise<Figure[]> {
  const flood = shell(
    `yes 'a line of build output, about as long as most are' | head -c ${OUTPUT_BYTES}; echo the end`,
  );
  const floor = peakMegabytes((await runNode([...REPORT_PEAK, '-e', '0'])).stderr);
  const { requests, stderr } = await runTask([{ calls: [flood] }, { text: 'Done.' }], {
    nodeFlags: REPORT_PEAK,
  });
  const peak = peakMegabytes(stderr);

  if (!requests.at(-1)?.messages.at(-1)?.text.includes('the end')) {
    throw new Error('The command did not print to its end.');
  }

  return [
    {
      name: 'Peak memory while a command prints 1 GB',
      measured: `${peak.toFixed(0)} MB`,
      floor: `\`node -e 0\`: ${floor.toFixed(0)} MB`,
      goal: `≤ ${MAX_PEAK_MB} MB`,
      met: peak <= MAX_PEAK_MB,
    },
  ];
}
