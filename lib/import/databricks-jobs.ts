import { existsSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { UsageError } from '../core/errors.js';
import { at, isTree, listAt, merge, readDocuments, type Tree, treeAt } from './documents.js';
import { type Resolve, resolverOf } from './variables.js';

export interface BundleChoices {
  /** One of the bundle's `targets`. */
  target?: string;
  /** By name, without `var.`. */
  variables: Record<string, string>;
}

/** A job as it would be deployed. Its references are resolved only where they matter, since many never can be. */
export interface DatabricksJob {
  /** Its key in a bundle, or else its name. */
  key: string;
  id?: unknown;
  settings: Tree;
  /** What a bundle's mode and presets give every job. */
  presets: Tree;
  host?: unknown;
  resolve: Resolve;
}

/** What `mode: development` stands for. */
const DEVELOPMENT = {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a bundle's own syntax
  name_prefix: '[dev ${workspace.current_user.short_name}] ',
  trigger_pause_status: 'PAUSED',
  jobs_max_concurrent_runs: 4,
};

/** The jobs in a bundle and the files that it includes, or in what the Jobs API or the Databricks CLI printed. */
export function readJobs(file: string, choices: BundleChoices): DatabricksJob[] {
  const documents = readDocuments(file);
  const isBundle = (document: unknown): boolean => ['bundle', 'resources', 'include'].some((key) => at(document, key));
  if (documents.some(isBundle)) return jobsOfBundle(withIncludes(file, documents), choices);

  const resolve = resolverOf({}, {}, choices.variables);
  if (documents.some((document) => at(document, 'next_page_token') && at(document, 'jobs'))) {
    throw new UsageError(`${file} is one page of a longer list. Use: databricks jobs list --expand-tasks -o json`);
  }
  return documents
    .flatMap((document) => at(document, 'jobs') ?? document)
    .filter(isTree)
    .map((job) => {
      const settings = treeAt(at(job, 'settings') ?? at(job, 'new_settings') ?? job);
      return { key: String(settings.name ?? job.job_id ?? 'job'), id: job.job_id, settings, presets: {}, resolve };
    });
}

function withIncludes(file: string, documents: unknown[]): Tree {
  const patterns = documents.flatMap((document) => listAt(document, 'include')).map(String);
  const included = new Set(patterns.flatMap((pattern) => expand(dirname(file), pattern)));
  included.delete(join(file));
  return treeAt(merge([...documents, ...[...included].flatMap(readDocuments)]));
}

/** As in the Databricks CLI, each part of a pattern stands for one level. A plain path must exist. */
function expand(root: string, pattern: string): string[] {
  let paths = [root];
  for (const part of pattern.split('/')) {
    const matches = picomatch.scan(part).isGlob ? picomatch(part) : undefined;
    paths = paths.flatMap((path) =>
      (matches ? namesIn(path).filter((name) => matches(name)) : [part]).map((name) => join(path, name)),
    );
  }
  return picomatch.scan(pattern).isGlob ? paths.filter((path) => existsSync(path) && statSync(path).isFile()) : paths;
}

function namesIn(path: string): string[] {
  return existsSync(path) && statSync(path).isDirectory() ? readdirSync(path).sort() : [];
}

function jobsOfBundle(base: Tree, { target: wanted, variables }: BundleChoices): DatabricksJob[] {
  const targets = treeAt(base.targets ?? base.environments);
  const name = chooseTarget(targets, wanted);
  const { variables: overrides, ...target } = name === undefined ? {} : treeAt(targets, name);
  const bundle = treeAt(merge([base, target, { bundle: { target: name, environment: name } }]));
  const resolve = resolverOf(bundle, treeAt(overrides), variables);
  const presets = { ...(bundle.mode === 'development' && DEVELOPMENT), ...treeAt(bundle, 'presets') };
  const host = at(bundle, 'workspace', 'host');
  return Object.entries(treeAt(bundle, 'resources', 'jobs')).map(([key, job]) => {
    return { key, settings: treeAt(job), presets, host, resolve };
  });
}

function chooseTarget(targets: Tree, wanted: string | undefined): string | undefined {
  const names = Object.keys(targets);
  if (names.length === 0) return wanted;
  const chosen =
    wanted ?? (names.length === 1 ? names[0] : names.find((name) => at(targets, name, 'default') === true));
  if (chosen !== undefined && names.includes(chosen)) return chosen;
  const problem = wanted === undefined ? 'has no default target' : `has no target '${wanted}'`;
  throw new UsageError(`The bundle ${problem}. Give --target with one of: ${names.join(', ')}.`);
}
