import { describeApi } from './api-suite.ts';
import { startWorker } from './support/servers.ts';

describeApi(startWorker, { streams: false });
