export type { FillGapsOptions, Formulas, JoinOptions, Params, UnpivotOptions, WindowOptions } from './arguments.ts';
export { TableEngine, type TableOptions } from './engine.ts';
export type { ColumnData, TableData } from './input.ts';
export type { ArrowForm, Row } from './output.ts';
export { type Grouping, Table } from './table.ts';
