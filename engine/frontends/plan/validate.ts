import type { z } from 'zod';
import { BodkinError } from '../../errors.ts';
import { suggestion } from '../../suggestions.ts';
import { pointerTo } from './json.ts';

type Issue = z.core.$ZodIssue;

/**
 * Throws the first fault that the schema finds. Callers then read the JSON itself and not zod's copy, which has lost
 * the order of keys and any key named `__proto__`.
 */
export function validate<Json>(schema: z.ZodType<unknown, Json>, json: unknown, pointer = ''): asserts json is Json {
  const { error } = schema.safeParse(json);
  if (error) throw faultOf(error.issues, json, pointer);
}

function faultOf(issues: readonly Issue[], root: unknown, rootPointer: string): BodkinError {
  // A misspelled key also makes a required one missing, and is the better clue.
  const issue =
    issues.find(({ code, path }) => code === 'unrecognized_keys' && isPrefix(path, issues[0].path)) ?? issues[0];
  const pointer = issue.path.reduce<string>(pointerTo, rootPointer);
  const json = memberAt(root, issue.path);

  if (issue.code === 'invalid_union') {
    const meant = issue.errors.find((branch) => wasMeant(branch, json));
    if (meant) return faultOf(meant, json, pointer);
  }
  if (issue.code === 'unrecognized_keys') {
    const [key] = issue.keys;
    return new BodkinError('invalid_request', unknownKey(key, json), { pointer: pointerTo(pointer, key) });
  }
  return new BodkinError('invalid_request', describe(issue, json, pointer), { pointer });
}

/** Whether a union's branch is for the value's JSON type and, for an object, needs no key that the value lacks. */
function wasMeant(issues: readonly Issue[], json: unknown): boolean {
  return issues.every((issue) => {
    if (issue.path.length > 0) return issue.path.length > 1 || memberAt(json, issue.path) !== undefined;
    if (issue.code === 'invalid_union') return issue.errors.some((branch) => wasMeant(branch, json));
    return issue.code !== 'invalid_type';
  });
}

function describe(issue: Issue, json: unknown, pointer: string): string {
  if (issue.code === 'invalid_union' && 'options' in issue && issue.options) {
    const ops = issue.options.map(String);
    const said = typeof json === 'string' ? `There is no op "${json}".${suggestion(json, ops)}` : 'A step needs an op.';
    return `${said} The ops are ${ops.join(', ')}.`;
  }
  if (json === undefined && issue.path.length > 0) return `"${String(issue.path.at(-1))}" is required.`;
  return `${issue.message}, at ${pointer || 'the top of the plan'}.`;
}

function unknownKey(key: string, owner: unknown): string {
  const op = memberAt(owner, ['op']);
  if (key === 'on' && (op === 'merge' || op === 'mergeSorted')) {
    return `${op} stacks tables and takes no "on". To match rows by key, use the join step.`;
  }
  return `Unknown key "${key}"${typeof op === 'string' ? ` for ${op}` : ''}.`;
}

function isPrefix(prefix: readonly PropertyKey[], path: readonly PropertyKey[]): boolean {
  return prefix.every((key, index) => key === path[index]);
}

function memberAt(json: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((owner, key) => (owner as Record<PropertyKey, unknown> | null | undefined)?.[key], json);
}
