export interface TrinoOptions {
  /** The coordinator, or a gateway before it. It may hold the user and the password. */
  readonly url: string;
  /** `bodkin` by default, unless a token names the user. */
  readonly user?: string;
  readonly password?: string;
  /** A bearer token, such as a JWT, in place of a password. */
  readonly token?: string;
  /** How long a cluster may be silent or busy before a query fails. 15 s by default. */
  readonly patienceMillis?: number;
}

/** What the variables, or the flags that stand for them, say. Undefined without a URL. */
export function trinoOptionsOf(
  url: string | undefined,
  user: string | undefined,
  variables: Readonly<Record<`BODKIN_${string}`, string | undefined>>,
): TrinoOptions | undefined {
  return url
    ? { url, user, password: variables.BODKIN_TRINO_PASSWORD, token: variables.BODKIN_TRINO_TOKEN }
    : undefined;
}
