// Plays planes in headless Chromium, until it is killed, and prints the page's JSON lines.
// Usage: node run.js FOLDER ws://127.0.0.1:PORT HIDDEN_SECONDS
// FOLDER is what build.sh wrote. After the first checkpoint, another tab hides the game's for that long.
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const PAGE = '<!doctype html><script src="page.js"></script><script src="player.js"></script>';

/**
 * Serves the page on loopback, and gives its address.
 * @param {string} folder
 */
async function serve(folder) {
  const files = new Map([
    ['/', ['text/html', Buffer.from(PAGE)]],
    ['/page.js', ['text/javascript', fs.readFileSync(path.join(__dirname, 'page.js'))]],
    ['/player.js', ['text/javascript', fs.readFileSync(path.join(folder, 'player.js'))]],
    ['/player.wasm', ['application/wasm', fs.readFileSync(path.join(folder, 'player.wasm'))]],
  ]);
  const server = http.createServer((request, response) => {
    const [type, body] = files.get(request.url ?? '') ?? ['text/plain', ''];
    response.writeHead(body ? 200 : 404, { 'Content-Type': String(type) }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}/`;
}

/**
 * Starts Chromium, which ends when this process does, and gives a way to call its DevTools protocol. The usual
 * libraries for that turn the throttling of hidden tabs off.
 * @param {string} profile
 * @param {(method: string, params: any) => void} onEvent
 * @returns {(method: string, params?: object, sessionId?: string) => Promise<any>}
 */
function launch(profile, onEvent) {
  const flags = [
    '--headless',
    '--remote-debugging-pipe',
    `--user-data-dir=${profile}`,
    // Timers otherwise drop to one a minute only after five minutes.
    '--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/2',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    '--no-proxy-server',
    '--no-first-run',
    ...['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((it) => `--disable-${it}`),
    // Its sandbox refuses root.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ];
  const chromium = spawn('chromium', flags, { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
  chromium.on('exit', (status) => fail(`Chromium has ended with ${status}`));
  const calls = /** @type {import('node:stream').Writable} */ (chromium.stdio[3]);
  const answers = /** @type {import('node:stream').Readable} */ (chromium.stdio[4]);
  /** @type {((result: any) => void)[]} */
  const waiting = [];
  let rest = '';
  answers.setEncoding('utf8').on('data', (text) => {
    const messages = (rest + text).split('\0');
    rest = messages.pop() ?? '';
    for (const { id, result, error, method, params } of messages.map((it) => JSON.parse(it))) {
      if (error) fail(error.message);
      if (method) onEvent(method, params);
      else waiting[id](result);
    }
  });
  return (method, params, sessionId) =>
    new Promise((resolve) => {
      calls.write(`${JSON.stringify({ id: waiting.push(resolve) - 1, method, params, sessionId })}\0`);
    });
}

/** @param {string} cause */
function fail(cause) {
  console.error(cause);
  process.exit(1);
}

async function main() {
  const [folder, relay, hiddenSeconds] = process.argv.slice(2);
  const page = await serve(folder);
  let isPlaying = false;
  const call = launch(fs.mkdtempSync(path.join(folder, 'profile-')), (method, params) => {
    if (method === 'Runtime.bindingCalled') {
      console.log(params.payload);
      isPlaying ||= JSON.parse(params.payload).event === 'checkpoint';
    } else if (method === 'Runtime.exceptionThrown') {
      fail(JSON.stringify(params.exceptionDetails));
    }
  });

  const game = await call('Target.createTarget', { url: 'about:blank' });
  const { sessionId } = await call('Target.attachToTarget', { ...game, flatten: true });
  await call('Runtime.enable', {}, sessionId);
  await call('Runtime.addBinding', { name: 'report' }, sessionId);
  await call('Page.navigate', { url: `${page}#${relay}` }, sessionId);
  while (!isPlaying) await sleep(100);

  await call('Target.activateTarget', await call('Target.createTarget', { url: 'about:blank' }));
  await sleep(Number(hiddenSeconds) * 1000);
  await call('Target.activateTarget', game);
}

main();
