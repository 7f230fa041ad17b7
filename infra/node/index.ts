export {
  type ArrowForm,
  BodkinError,
  type ColumnData,
  type ErrorCode,
  type FillGapsOptions,
  type Formulas,
  type Grouping,
  type JoinOptions,
  type Params,
  type Plan,
  type RegisteredFunction,
  type Row,
  type Store,
  Table,
  type TableData,
  type TableOptions,
  type UnpivotOptions,
  type WindowOptions,
} from '../../engine/index.ts';
export { type BodkinApp, createApp, type ServiceOptions } from './app.ts';
export { Engine, type EngineOptions } from './engine.ts';
