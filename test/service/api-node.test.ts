import { describeApi } from './api-suite.ts';
import { startNode, temporaryFolder } from './support/servers.ts';

describeApi(async (variables) => {
  const store = temporaryFolder();
  const { url, stop } = await startNode(['--store', store.path, '--memory', '128MB'], variables);
  return { url, stop: () => stop().finally(store.remove) };
});
