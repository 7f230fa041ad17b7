import {
  BodkinError,
  type Field,
  type Manifest,
  queryOf,
  SAMPLE_TEXTS,
  sampleParams,
  type ViewDefinition,
  viewOf,
} from '../../engine/index.ts';
import { bindQuestion } from '../bind-question.ts';
import type { Call } from '../router.ts';

type CheckCall = Pick<Call, 'caller' | 'catalog' | 'request'>;

/** Binds a view to its tables as they are now, and gives its columns. No row of it is computed. */
export async function checkView(call: CheckCall, name: string, view: ViewDefinition): Promise<readonly Field[]> {
  const bind = async (text: string): Promise<readonly Field[]> => {
    const params = sampleParams(view, text);
    const question = { query: await queryOf(view, params), identity: '', view: { name, params } };
    const { prepared } = await call.catalog.within(call.request.signal, (session) =>
      bindQuestion(question, undefined, call, session),
    );
    return prepared?.fields ?? [];
  };
  const madeUp = [...view.params].filter(([, param]) => !param.example && !param.default).map(([each]) => each);
  let fault: BodkinError | undefined;
  for (const text of SAMPLE_TEXTS) {
    try {
      return await bind(text);
    } catch (error) {
      if (!isFaultOfView(error) || error.code !== 'invalid_value' || madeUp.length === 0) throw error;
      fault ??= error;
    }
  }
  const advice = `If that value stood in for a param (${madeUp.join(', ')}), give the param an "example".`;
  throw new BodkinError('invalid_value', `${fault?.message} ${advice}`, fault?.place);
}

/** A view's columns now; or, if its tables no longer suit it, those that it had when it was saved. */
export function viewColumns(call: CheckCall, name: string, manifest: Manifest): Promise<readonly Field[]> {
  return checkView(call, name, viewOf(manifest)).catch((error) => {
    if (isFaultOfView(error)) return manifest.fields;
    throw error;
  });
}

function isFaultOfView(error: unknown): error is BodkinError {
  return error instanceof BodkinError && error.code !== 'overloaded' && error.code !== 'internal';
}
