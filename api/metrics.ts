import type { Catalog } from '../engine/index.ts';

const BUCKET_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, Infinity];

interface Route {
  readonly statuses: Map<number, number>;
  readonly buckets: number[];
  seconds: number;
}

type Sample = readonly [suffix: string, value: number];

/** Counts of requests, in Prometheus's text format. Labels are routes' patterns, and never a table's name. */
export class Metrics {
  readonly #routes = new Map<string, Route>();

  /** Gives the function that counts one request to a route. */
  counterFor(method: string, path: string): (status: number, millis: number) => void {
    const route: Route = { statuses: new Map(), buckets: BUCKET_SECONDS.map(() => 0), seconds: 0 };
    this.#routes.set(`method="${method}",route=${JSON.stringify(path)}`, route);
    return (status, millis) => {
      route.statuses.set(status, (route.statuses.get(status) ?? 0) + 1);
      route.buckets[BUCKET_SECONDS.findIndex((most) => millis / 1000 <= most)]++;
      route.seconds += millis / 1000;
    };
  }

  /** Memory tells how much data there is, so it is given only `withMemory`. */
  text({ admission, cache, runtime }: Catalog, withMemory: boolean): string {
    const routes = [...this.#routes].filter(([, { statuses }]) => statuses.size > 0);
    const requests = routes.flatMap(([labels, { statuses }]) =>
      Array.from(statuses, ([status, count]): Sample => [`{${labels},status="${status}"}`, count]),
    );
    const { open, running, waiting } = admission.counts;
    const memory = [
      gauge(
        'memory_limit_bytes',
        'The memory for cached columns and running queries.',
        runtime.arena.capacityBytes + runtime.spareBytes,
      ),
      gauge('memory_used_bytes', 'How much of it is in use.', runtime.arena.usedBytes + cache.annexedBytes),
      gauge('cache_bytes', 'How much of it the caches hold.', cache.usedBytes + cache.annexedBytes),
    ];
    return [
      family('requests_total', 'counter', 'Requests that were answered.', requests),
      family('request_duration_seconds', 'histogram', 'The time to the first byte.', routes.flatMap(histogramOf)),
      gauge('queries_open', 'Queries that are running, waiting or being sent.', open),
      gauge('heavy_queries_running', 'Heavy queries that have a place.', running),
      gauge('heavy_queries_waiting', 'Heavy queries in the queue.', waiting),
      gauge('live_subscribers', 'Live results that are open.', admission.subscribers),
      ...(withMemory ? memory : []),
    ].join('');
  }
}

function histogramOf([labels, { buckets, seconds }]: [string, Route]): Sample[] {
  let count = 0;
  const cumulative = BUCKET_SECONDS.map((most, at): Sample => {
    count += buckets[at];
    return [`_bucket{${labels},le="${most === Infinity ? '+Inf' : most}"}`, count];
  });
  return [...cumulative, [`_sum{${labels}}`, seconds], [`_count{${labels}}`, count]];
}

function gauge(name: string, help: string, value: number): string {
  return family(name, 'gauge', help, [['', value]]);
}

function family(name: string, type: string, help: string, samples: readonly Sample[]): string {
  const lines = samples.map(([suffix, value]) => `bodkin_${name}${suffix} ${value}\n`);
  return `# HELP bodkin_${name} ${help}\n# TYPE bodkin_${name} ${type}\n${lines.join('')}`;
}
