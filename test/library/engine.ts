import { afterAll } from 'vitest';
import { Engine, type EngineOptions } from '../../infra/node/engine.ts';

/** An engine that is closed when the file's tests end. */
export function testEngine(options: EngineOptions = {}): Engine {
  const engine = new Engine({ threads: 2, ...options });
  afterAll(() => engine.close());
  return engine;
}
