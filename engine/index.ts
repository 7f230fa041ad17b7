// What api/, openapi/ and infra/ may use of the engine.

export { locationOf } from './catalog/allowed-sources.ts';
export { Catalog, type CatalogOptions, type Snapshot } from './catalog/catalog.ts';
export { clusterRegistration, isOnCluster } from './catalog/cluster-tables.ts';
export { digestOf } from './catalog/digest.ts';
export {
  contentTypeOf,
  type ExternalFile,
  type FileState,
  SourceChangedError,
  splitFileName,
} from './catalog/external-file.ts';
export { StoreError } from './catalog/guarded-store.ts';
export { TooLargeError } from './catalog/incoming-body.ts';
export { isSegmentKey, isTableName, SCRATCH } from './catalog/layout.ts';
export { type Manifest, OPERATIONS, wrongKind } from './catalog/manifest.ts';
export { MemoryStore } from './catalog/memory-store.ts';
export { type Expectation, PreconditionError } from './catalog/precondition.ts';
export { RowFilter } from './catalog/row-filter.ts';
export type { Session } from './catalog/session.ts';
export type { SpoolFile } from './catalog/spool.ts';
export type { ByteRange, DirectAccess, ListOptions, Section, Store, StoredObject } from './catalog/store.ts';
export type { TableWriter, Upload, Written } from './catalog/table-writer.ts';
export {
  type Cluster,
  type ClusterCall,
  type ClusterPage,
  type ClusterTable,
  ClusterTimeoutError,
} from './cluster/port.ts';
export { ArenaFullError } from './columns/arena.ts';
export { ownersOf, type Segment, sliceSegment } from './columns/column.ts';
export { tableOfValues } from './columns/table-of-values.ts';
export { residentTable, rowCountOf, type TableSource } from './columns/table-source.ts';
export { BodkinError, ERROR_CODES, type ErrorCode, inView, located } from './errors.ts';
export { collectPlan, streamPlan } from './execution/execute.ts';
export { byteLengthOf, joinBytes } from './formats/bytes.ts';
export { type Gunzip, gzipFault } from './formats/compression/gzip.ts';
export { FILE_TYPES } from './formats/input-formats.ts';
export { recycleChunk } from './formats/output/chunks.ts';
export type { ODataEnvelope } from './formats/output/odata-writer.ts';
export { type ByteSource, readTable } from './formats/read.ts';
export { type TextOptions, textOptionsSchema } from './formats/text/index.ts';
export { RESULT_FORMATS, type ResultFormat, writeResult } from './formats/write.ts';
export {
  type EntityKey,
  edmTypeOf,
  entitySetName,
  entityTypeOf,
  mayBeRenamed,
  ODATA_OPTIONS,
  readOData,
} from './frontends/odata/index.ts';
export { type Plan, parseJson, planSchema, readPlan } from './frontends/plan/index.ts';
export { cutMember, JsonNumber } from './frontends/plan/json.ts';
export { readParams } from './frontends/plan/values.ts';
export type { Param, Query, Source, TableRef } from './frontends/query.ts';
export { readSql, readSqlParams, useSqlParser } from './frontends/sql/index.ts';
export { nameAmong } from './frontends/table-names.ts';
export { createRegistry, type RegisteredFunction } from './functions/builtins.ts';
export { describeFunctions, type FunctionDescription } from './functions/describe.ts';
export { sqlReading } from './functions/sql/times.ts';
export { sqlName } from './functions/sql/values.ts';
export { compileOperatorKernels } from './kernels/library.ts';
export { Recent } from './kernels/recent.ts';
export * from './library/index.ts';
export { explainPlan, isRepeatable, type Prepared, prepare, tablesOf } from './prepare.ts';
export type { LoadLimits } from './scheduling/admission.ts';
export type { Execution } from './scheduling/execution.ts';
export { Runtime } from './scheduling/runtime.ts';
export { sleep } from './scheduling/sleep.ts';
export type { ThreadPool } from './scheduling/thread-pool.ts';
export { nearestName } from './suggestions.ts';
export { Template } from './templates/template.ts';
export { exactJson, shortDigest } from './types/cache-keys.ts';
export type { DataType } from './types/data-type.ts';
export { type Field, typeName, type Value } from './types/data-type.ts';
export { textParser, textReader } from './types/parse-value.ts';
export { definitionOf, queryOf, RESERVED_PARAMS, type ViewDefinition, viewOf, viewSchema } from './views/definition.ts';
export { paramsFor, SAMPLE_TEXTS, sampleParams, textParam } from './views/params.ts';
export type { Plans } from './views/plan-cache.ts';
export type { OpenParams, OpenQuery } from './views/query-cache.ts';
export { warmUp } from './warm-up.ts';
