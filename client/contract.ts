// The API's shapes, from the schemas that the server validates by. Only types cross, so no engine is bundled.
import type { z } from 'zod';
import type { textOptionsSchema } from '../engine/formats/text/options.ts';
import type { Plan, SourceJson, StepJson } from '../engine/frontends/plan/schema.ts';
import type * as schemas from '../openapi/schemas.ts';
import type { sqlRequest } from '../openapi/sql-schemas.ts';
import type { mintedToken, tokenRequest } from '../openapi/token-schemas.ts';
import type { viewInfo } from '../openapi/views.ts';

export type { Plan, SourceJson as Source, StepJson as Step };

export type Row = Record<string, unknown>;
export type Params = Readonly<Record<string, unknown>>;
export type SqlParams = z.input<typeof sqlRequest>['params'];
export type Format = NonNullable<z.output<typeof schemas.resultOptions>['format']>;
export type Result<Shape = Row> = Omit<z.output<typeof schemas.jsonResult>, 'rows'> & { rows: Shape[] };
export type Column = Result['columns'][number];
export type Explanation = z.output<typeof schemas.explanation>;
export type Problem = z.output<typeof schemas.problem>;
export type FunctionInfo = z.output<typeof schemas.functionList>['functions'][number];
export type TableInfo = z.output<typeof schemas.tableInfo>;
export type ListedTable = z.output<typeof schemas.tableList>['tables'][number];
export type Version = z.output<typeof schemas.versionList>['versions'][number];
export type TableSource = z.input<typeof schemas.sourceRequest>;
export type ViewInfo = z.input<typeof viewInfo>;
export type ViewDefinition = Omit<ViewInfo, 'name' | 'version' | 'columns'>;
export type TokenRequest = z.input<typeof tokenRequest>;
export type Token = z.output<typeof mintedToken>;

/** How to read a CSV, JSON or xlsx file, where the file itself leaves it open. */
export type TextOptions = Omit<z.input<typeof textOptionsSchema>, 'types'> & {
  readonly types?: string | Readonly<Record<string, string>>;
};
