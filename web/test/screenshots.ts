// screenshots DIR: runs some recipes on a busy guest, and saves a picture of each view, as for docs/ui.png.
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
    await page.getByRole('button', { name: 'Start', exact: true }).click();
    await says(page, '.phase', /Starting|Capturing/);
    await says(page, '.phase', /Done|Failed/);
  };
  const switchTheme = () => page.getByRole('button', { name: 'theme' }).click();

  await says(page, '.connection', /Linux/);
  await page.getByRole('combobox', { name: 'Probes' }).fill('icmp');
  await page.getByRole('option', { name: 'icmp_rcv' }).waitFor();
  await save('welcome');
  await page.keyboard.press('Escape');
  const recipes = {
    count: 'Which file operations are busy',
    trace: 'Who opens which files',
    timeline: 'What runs on each CPU',
    hist: 'How much each task allocates',
    latency: 'Whether tasks wait for a CPU',
    profile: 'Where the CPU time goes',
  };
  for (const [name, title] of Object.entries(recipes)) {
    await page.getByLabel('Recipes').selectOption(title);
    await page.getByLabel('Duration', { exact: true }).fill('5');
    await run();
    if (name === 'trace') await page.getByRole('row').nth(5).click();
    await save(name);
    await switchTheme();
  }

  await page.getByLabel('Recipes').selectOption('Where a read spends its time');
  await page.getByRole('button', { name: 'Remove vfs_read' }).click();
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
