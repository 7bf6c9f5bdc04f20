// screenshots DIR: runs the page's examples on a busy guest, and saves a picture of each view, as for docs/ui.png.
//   scripts/guest/board amd64 scripts/web run screenshots /tmp
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { runOnBoard } from './support/board';
import { addProbe, says, showView, withPage } from './support/page';
import { launchChromium, scratchFile } from './support/zond';

// This keeps the guest's ssh options out of the command line in the picture.
const bin = scratchFile('bin');
mkdirSync(bin);
writeFileSync(join(bin, 'ssh'), `#!/bin/sh\nPATH=\${PATH#*:} exec ssh -F "$BOARD_SSH_CONFIG" "$@"\n`);
chmodSync(join(bin, 'ssh'), 0o755);
process.env.PATH = `${bin}${delimiter}${process.env.PATH}`;

const work = 'cat /proc/meminfo /proc/stat /proc/self/maps /etc/passwd | wc; ping -qc1 127.0.0.1; sleep 0.1';
runOnBoard(`(while :; do ${work}; done) >/dev/null 2>&1 &`);

const browser = await launchChromium();
await withPage(browser, ['--on', 'root@board'], async (page) => {
  const save = async (name: string) => {
    await page.waitForTimeout(1000);
    await page.screenshot({ path: join(process.argv[2] ?? '.', `${name}.png`) });
  };
  const run = async () => {
    await page.getByRole('button', { name: 'Start' }).click();
    await says(page, '.phase', /Starting|Capturing/);
    await says(page, '.phase', /Done|Failed/);
  };
  const runExample = async (number: number) => {
    await page.getByLabel('Examples').selectOption(`${number}`);
    await run();
  };
  const switchTheme = () => page.getByRole('button', { name: 'theme' }).click();

  await says(page, '.connection', /Linux/);
  await page.getByRole('combobox', { name: 'Probes' }).fill('icmp');
  await page.getByRole('option', { name: 'icmp_rcv' }).waitFor();
  await save('welcome');
  await page.keyboard.press('Escape');
  for (const [number, name] of ['count', 'trace', '', 'timeline', 'hist', 'latency'].entries()) {
    if (name === '') continue;
    await runExample(number);
    await showView(page, name);
    if (name === 'trace') await page.getByRole('row').nth(5).click();
    await save(name);
    await switchTheme();
  }

  await page.getByLabel('Examples').selectOption('2');
  await page.getByRole('button', { name: 'Remove' }).click();
  await addProbe(page, 'vfs_read');
  await page.getByLabel('Task name').fill('cat');
  await page.getByLabel('Buffer').fill('64M');
  await run();
  await page.getByText('What this kernel can do').click();
  await save('checks');
  await page.getByText('What this kernel can do').click();
  await save('graph');
  await showView(page, 'timeline');
  await page.locator('.plot').first().click();
  await save('calls');
});
await browser.close();
