/** Redraws the phone app's PNG icons from `icon.svg`. Home screens and notifications take no SVG. */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { launchChromium } from '../tests/support/chromium.ts';

const file = (name: string): string => fileURLToPath(new URL(`../phone/public/${name}`, import.meta.url));

const ICONS = [
  { name: 'icon-192.png', size: 192, style: '' },
  { name: 'icon-512.png', size: 512, style: '' },
  // Android's status bar uses only the outline.
  { name: 'badge.png', size: 96, style: 'rect { display: none } svg { scale: 1.6 }' },
];

const browser = await launchChromium();

try {
  for (const { name, size, style } of ICONS) {
    const page = await browser.newPage({ viewport: { width: size, height: size } });

    await page.setContent(
      `<style>body { margin: 0 } svg { display: block } ${style}</style>${readFileSync(file('icon.svg'), 'utf8')}`,
    );
    await page.screenshot({ path: file(name), omitBackground: true });
  }
} finally {
  await browser.close();
}
