import { auth } from 'hono/utils/basic-auth';
import { BodkinError } from '../engine/index.ts';
import { Caller } from './caller.ts';
import { HttpError } from './problem.ts';

export interface AccessOptions {
  /** The admin token, which every route that touches data then needs. */
  readonly secret?: string;
  /** Without a secret, serves requests to a loopback host. Only for a server that listens nowhere else. */
  readonly local?: boolean;
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

/** Throws unless the request may touch data. */
export function authorize(request: Request, { secret, local }: AccessOptions): Caller {
  if (secret) checkToken(request, secret);
  else if (local) checkLocal(request);
  else throw new BodkinError('forbidden', 'This server has no secret, so it serves no data. Set BODKIN_SECRET.');
  return Caller.OWNER;
}

function checkToken(request: Request, secret: string): void {
  const header = request.headers.get('authorization') ?? '';
  const token = /^bearer +(.+)$/i.exec(header)?.[1] ?? auth(request)?.password;
  if (token && isSame(token, secret)) return;
  const detail = token ? 'The token is not valid.' : 'Send a token, as "Authorization: Bearer" or the Basic password.';
  throw new HttpError(401, 'unauthorized', detail, { 'www-authenticate': 'Basic realm="Bodkin", Bearer' });
}

/** The time taken tells nothing of the secret. Comparing digests would do that too, at the cost of two async calls. */
function isSame(token: string, secret: string): boolean {
  let difference = token.length ^ secret.length;
  for (let at = 0; at < token.length; at++) difference |= token.charCodeAt(at) ^ secret.charCodeAt(at % secret.length);
  return difference === 0;
}

/** A web page can reach a loopback port, from its own origin or through a name that it points at this machine. */
function checkLocal(request: Request): void {
  const url = new URL(request.url);
  const origin = request.headers.get('origin');
  if (isLoopback(url.hostname) && (origin === null || origin === url.origin)) return;
  throw new BodkinError(
    'forbidden',
    'Without BODKIN_SECRET, the server answers only a loopback Host and its own Origin. Set one to serve others.',
  );
}
