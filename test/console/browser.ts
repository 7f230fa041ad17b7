import { execFileSync } from 'node:child_process';
import { type Browser, chromium, type Page } from 'playwright-core';

export function launch(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** A tab on the console. It notes every script error, breach of the page's policy, and request to another server. */
export class Tab {
  readonly page: Page;
  readonly faults: string[] = [];

  static async open(browser: Browser, url: string, colorScheme: 'light' | 'dark' = 'light') {
    const permissions = ['clipboard-read', 'clipboard-write'];
    const tab = new Tab(
      await browser.newPage({ viewport: { width: 1280, height: 760 }, colorScheme, permissions }),
      url,
    );
    await tab.page.goto(url);
    return tab;
  }

  constructor(page: Page, url: string) {
    this.page = page;
    page.on('pageerror', (error) => this.faults.push(String(error.stack)));
    page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && this.faults.push(line.text()));
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(url).origin) this.faults.push(request.url());
    });
  }

  press(name: string | RegExp) {
    return this.page.getByRole('button', { name, exact: true }).click();
  }

  choose(name: string) {
    return this.page.getByRole('radio', { name, exact: true }).check();
  }

  async giveToken(token: string) {
    await this.page.getByLabel('Token', { exact: true }).fill(token);
    await this.press('Use the token');
  }

  async write(language: 'SQL' | 'JSON plan', text: string) {
    await this.choose(language);
    await this.page.locator('.cm-content').press('Control+a');
    await this.page.keyboard.press('Backspace');
    await this.page.keyboard.insertText(text);
  }

  async run(language: 'SQL' | 'JSON plan', text: string) {
    await this.write(language, text);
    await this.page.keyboard.press('Control+Enter');
    await this.page.locator('.result[aria-busy=false]').waitFor();
  }

  async drop(name: string, text: string) {
    const dataTransfer = await this.page.evaluateHandle(
      ([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
      },
      [name, text],
    );
    await this.page.dispatchEvent('body', 'dragenter', { dataTransfer });
    await this.page.locator('.drop-zone').waitFor();
    await this.page.dispatchEvent('.drop-zone', 'drop', { dataTransfer });
  }

  texts(selector: string) {
    return this.page.locator(selector).allTextContents();
  }

  cells() {
    return this.texts('[role=gridcell]');
  }
}
