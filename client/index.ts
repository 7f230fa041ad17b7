export { type AppendOptions, Client, type TableData, type UploadOptions, type WriteOptions } from './client.ts';
export { ApiError, type ClientOptions } from './connection.ts';
export type * from './contract.ts';
export { from, PlanBuilder, type SourceLike } from './plan-builder.ts';
export type { Query, ReadOptions, Statement, View } from './query.ts';
