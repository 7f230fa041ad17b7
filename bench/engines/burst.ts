import { once } from 'node:events';
import { connect } from 'node:net';

const CONNECTIONS = 16;
const ANSWER_MILLIS = 10_000;

/**
 * Posts each body, over several connections at once, and gives the answer to the first. It reads sockets itself, since
 * Node's HTTP client would take as much of the machine as the server does.
 */
export async function burst(url: string, bodies: readonly string[]): Promise<string> {
  const { hostname, port, host, pathname } = new URL(url);
  const head = `POST ${pathname} HTTP/1.1\r\nhost: ${host}\r\ncache-control: no-cache\r\ncontent-length: `;
  let [sent, first] = [0, ''];
  const converse = async (): Promise<void> => {
    const socket = connect({ host: hostname, port: Number(port), noDelay: true }).setEncoding('latin1');
    socket.setTimeout(ANSWER_MILLIS, () => socket.destroy(new Error('The server did not answer.')));
    let [asked, text] = [0, ''];
    const ask = (): void => {
      [asked, text] = [sent++, ''];
      if (asked < bodies.length) socket.write(`${head}${Buffer.byteLength(bodies[asked])}\r\n\r\n${bodies[asked]}`);
      else socket.end();
    };
    socket.on('data', (chunk: string) => {
      text += chunk;
      const start = text.indexOf('\r\n\r\n') + 4;
      if (start < 4 || text.length < start + Number(/content-length: (\d+)/i.exec(text)?.[1])) return;
      if (!text.startsWith('HTTP/1.1 200')) return void socket.destroy(new Error(text));
      if (asked === 0) first = text.slice(start);
      ask();
    });
    ask();
    await once(socket, 'close');
    if (asked < bodies.length) throw new Error('The server closed a connection.');
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, converse));
  return first;
}
