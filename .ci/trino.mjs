// Installs Trino from conda-forge under .ci/tools, and runs it on loopback until this process is told to stop.
// It needs micromamba and Java 17. Once queries run, it prints the address and its own process id.
// With --worker, the coordinator only plans, and a second server does the work: that is the setting to measure.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const PACKAGE = 'trino-server=434';
const CONNECTORS = ['tpch', 'memory'];
const HOST = '127.0.0.1';
const START_SECONDS = 240;
const hasWorker = process.argv.includes('--worker');
const JAVA_OPTIONS = [
  '-Xmx3G',
  '-XX:+UseG1GC',
  '-XX:ParallelGCThreads=2',
  '-XX:ConcGCThreads=1',
  '-XX:CICompilerCount=2',
  // Tests' queries are so small that optimizing the code would take longer than running it.
  ...(hasWorker ? [] : ['-XX:TieredStopAtLevel=1', '-XX:ReservedCodeCacheSize=256M']),
  '-Djdk.attach.allowAttachSelf=true',
];

const prefix = fileURLToPath(new URL('tools/trino', import.meta.url));
const home = join(prefix, 'opt/trino-server');
const folder = mkdtempSync(join(tmpdir(), 'bodkin-trino-'));
const servers = [];

/** Given the package's address, micromamba leaves out its JDK, which conda-forge lacks for Arm. */
function install() {
  const found = JSON.parse(execFileSync('micromamba', ['search', '--json', '--channel', 'conda-forge', PACKAGE]));
  execFileSync('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, found.result.pkgs[0].url]);
}

async function freePort() {
  const probe = createServer().listen(0, HOST);
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

function start(name, settings) {
  const cwd = join(folder, name);
  for (const path of ['etc/catalog', 'plugin']) mkdirSync(join(cwd, path), { recursive: true });
  for (const connector of CONNECTORS) {
    symlinkSync(join(home, 'plugin', connector), join(cwd, 'plugin', connector));
    writeFileSync(join(cwd, `etc/catalog/${connector}.properties`), `connector.name=${connector}\n`);
  }
  const all = { 'node.environment': 'test', 'node.bind-ip': HOST, 'node.internal-address': HOST, ...settings };
  const lines = Object.entries(all).map(([key, value]) => `${key}=${value}\n`);
  writeFileSync(join(cwd, 'etc/config.properties'), lines.join(''));
  const log = openSync(join(cwd, 'log'), 'w');
  const main = ['-cp', join(home, 'lib/*'), '-Dconfig=etc/config.properties', 'io.trino.server.TrinoServer'];
  const server = spawn('java', [...JAVA_OPTIONS, ...main], { cwd, stdio: ['ignore', log, log] });
  servers.push(server);
  server.on('exit', () => fail(`The ${name} stopped:\n${readFileSync(join(cwd, 'log'), 'utf8').slice(-4000)}`));
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** A scan needs a node that does work, so this also waits for the worker. */
async function runsQueries(url) {
  const headers = { 'x-trino-user': 'start' };
  const body = 'SELECT max(name) FROM tpch.tiny.region';
  let page = await (await fetch(`${url}/v1/statement`, { method: 'POST', headers, body })).json();
  while (page.nextUri) page = await (await fetch(page.nextUri, { headers })).json();
  return !page.error;
}

process.on('exit', () => {
  for (const server of servers) server.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true });
});
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => process.exit());

if (!existsSync(home)) install();
const port = await freePort();
const url = `http://${HOST}:${port}`;
start('coordinator', {
  'http-server.http.port': port,
  'discovery.uri': url,
  'node-scheduler.include-coordinator': !hasWorker,
});
if (hasWorker) start('worker', { coordinator: false, 'http-server.http.port': 0, 'discovery.uri': url });
const deadline = setTimeout(() => fail(`Trino did not start within ${START_SECONDS} s.`), START_SECONDS * 1000);
while (!(await runsQueries(url).catch(() => false))) await sleep(1000);
clearTimeout(deadline);
console.log(url, process.pid);
