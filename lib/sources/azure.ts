import type { BlobItem, ContainerClient } from '@azure/storage-blob';
import pMap from 'p-map';
import type { AzureSettings } from '../config/sources/azure.js';
import type { FileInfo } from '../core/file.js';
import type { SourceSpec } from '../core/trigger.js';
import type { AdapterContext } from '../engine/ports.js';
import type { Finding, Page, Source } from '../engine/source.js';
import { AZURE_OPTIONS, azureCredential, connectionStringFor, inTime } from './azure/account.js';
import { queueClient } from './azure/queue.js';
import { type ObjectStore, ObjectStoreSource, reasonOf, statusOf } from './object-store.js';
import { optional } from './optional.js';
import { type Folder, type FolderReader, walkTree } from './tree.js';

/** Metadata marks a folder's own blob, and copy status one that isn't whole yet. */
const DETAILS = { includeMetadata: true, includeCopy: true };

const FOLDERS_AT_ONCE = 4;

export function open(spec: SourceSpec, context: AdapterContext): Source {
  const settings = spec.settings as AzureSettings;
  return new ObjectStoreSource(spec, {
    secret: () => connectionStringFor(settings.account, settings, context),
    open: async (connection) => new AzureContainer(await containerClient(settings, connection), settings, context),
  });
}

async function containerClient(settings: AzureSettings, connection: string | undefined): Promise<ContainerClient> {
  const { ContainerClient } = await optional('@azure/storage-blob', import('@azure/storage-blob'));
  if (connection) return new ContainerClient(connection, settings.containerName, AZURE_OPTIONS);
  return new ContainerClient(`${settings.blobUrl}/${settings.containerName}`, await azureCredential(), AZURE_OPTIONS);
}

class AzureContainer implements ObjectStore {
  private flat?: boolean;

  constructor(
    private readonly client: ContainerClient,
    private readonly settings: AzureSettings,
    private readonly context: AdapterContext,
  ) {}

  async *list(prefix: string, after: string | undefined): AsyncIterable<Page> {
    // A Data Lake account's flat listing sorts `/` before every other character, so it is read a folder at a time.
    if (!(await this.isFlat())) {
      const read: FolderReader = (folders) =>
        pMap(folders, (folder) => this.readFolder(folder).catch((error: unknown) => this.unlessFile(folder, error)));
      return yield* walkTree(read, { folder: prefix, after }, FOLDERS_AT_ONCE);
    }
    let continuationToken: string | undefined;
    do {
      const readAt = Date.now();
      const options = { ...DETAILS, prefix, startFrom: after };
      const page = await this.pageOf((call) =>
        this.client.listBlobsFlat({ ...call, ...options }).byPage({ continuationToken }),
      );
      yield { files: page.segment.blobItems.flatMap(listedFile), readAt };
      continuationToken = page.continuationToken;
    } while (continuationToken);
  }

  async stat(key: string): Promise<FileInfo | undefined> {
    try {
      const blob = await inTime(this.settings, (call) => this.client.getBlobClient(key).getProperties(call));
      const { metadata, etag = '', lastModified = new Date(0), contentLength, copyStatus } = blob;
      return listedFile({ name: key, metadata, properties: { etag, lastModified, contentLength, copyStatus } })[0];
    } catch (error) {
      if (statusOf(error) !== 404) throw error;
      const { details } = error as { details?: { errorCode?: string } };
      if (details?.errorCode !== 'ContainerNotFound') return undefined;
      throw Object.assign(new Error('The specified container does not exist.'), { statusCode: 404 });
    }
  }

  async delete({ path, etag }: FileInfo): Promise<void> {
    const conditions = { ifMatch: `"${etag}"` };
    await inTime(this.settings, (call) => this.client.getBlobClient(path).delete({ ...call, conditions }));
  }

  async copy({ path, etag }: FileInfo, to: string): Promise<void> {
    const options = { sourceConditions: { ifMatch: `"${etag}"` }, intervalInMs: 500 };
    await inTime(this.settings, async (call) => {
      const from = this.client.getBlobClient(path).url;
      const copying = await this.client.getBlobClient(to).beginCopyFromURL(from, { ...call, ...options });
      call.abortSignal.addEventListener('abort', () => copying.stopPolling());
      await copying.pollUntilDone();
    });
  }

  async check(): Promise<Finding[]> {
    const { queue, webhook } = this.settings;
    if (webhook) return [{ level: 'ok', message: "It takes Event Grid's webhook, whose subscription isn't tested." }];
    if (!queue) return [{ level: 'ok', message: 'It is polled, and needs no events.' }];
    try {
      const client = await queueClient(queue, this.settings, this.context);
      await inTime(this.settings, (call) => client.peekMessages(call));
      return [{ level: 'ok', message: `The queue ${queue} can be read.` }];
    } catch (error) {
      const fix = 'Correct its URL, and grant the role Storage Queue Data Message Processor.';
      return [{ level: 'error', message: `The queue ${queue} can't be read: ${reasonOf(error)}`, fix }];
    }
  }

  private async isFlat(): Promise<boolean> {
    if (this.settings.dataLake) return false;
    this.flat ??= await inTime(this.settings, (call) => this.client.getAccountInfo(call)).then(
      ({ isHierarchicalNamespaceEnabled }) => {
        if (!isHierarchicalNamespaceEnabled) return true;
        throw new Error(
          'It is in a Data Lake account, which lists unfinished files. Write .dfs. for .blob. in its URL.',
        );
      },
      // Reading by folder is right for any account, so a role that may not ask loses only speed.
      (error) => (statusOf(error) === 403 ? false : Promise.reject<boolean>(error)),
    );
    return this.flat;
  }

  /** Data Lake fails a listing below a file, which is what a source that names one file asks for. */
  private async unlessFile(folder: string, error: unknown): Promise<undefined> {
    const answered = typeof statusOf(error) === 'number';
    if (answered && folder !== '' && (await this.stat(folder.slice(0, -1)))) return undefined;
    throw error;
  }

  private async readFolder(prefix: string): Promise<Folder> {
    const folder: Folder = { files: [], folders: [] };
    let continuationToken: string | undefined;
    do {
      const page = await this.pageOf((call) =>
        this.client.listBlobsByHierarchy('/', { ...call, ...DETAILS, prefix }).byPage({ continuationToken }),
      );
      folder.files.push(...page.segment.blobItems.flatMap(listedFile));
      folder.folders.push(...(page.segment.blobPrefixes ?? []).map(({ name }) => name));
      continuationToken = page.continuationToken;
    } while (continuationToken);
    return folder;
  }

  /** Only the first of `pages`, so that each has a time-out of its own. */
  private pageOf<Segment>(pages: (call: { abortSignal: AbortSignal }) => AsyncIterator<Segment>): Promise<Segment> {
    return inTime(this.settings, async (call) => (await pages(call).next()).value as Segment);
  }
}

function listedFile({ name, metadata, properties }: Pick<BlobItem, 'name' | 'metadata' | 'properties'>): FileInfo[] {
  const { copyStatus = 'success', contentLength: size = 0 } = properties;
  // A copy that fails or is aborted leaves an empty blob.
  const uncopied = copyStatus === 'pending' || (copyStatus !== 'success' && size === 0);
  if (uncopied || metadata?.hdi_isfolder === 'true') return [];
  const modifiedAt = properties.lastModified.getTime();
  const etag = properties.etag.replaceAll('"', '');
  return [{ path: name, size, modifiedAt, etag, appearedAt: modifiedAt }];
}
