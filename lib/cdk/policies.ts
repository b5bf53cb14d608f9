/** Fits the permissions of any number of triggers into the managed policies that IAM lets a role have. */
import { Annotations, Aws, Stack } from 'aws-cdk-lib';
import { type IRole, ManagedPolicy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { bisect } from '../core/bisect.js';
import { UsageError } from '../core/errors.js';
import { TOKEN } from '../deploy/definitions.js';
import { widenPrefixes } from '../deploy/prefixes.js';
import type { Permission } from './binding.js';
import { acknowledge } from './nag.js';

/** IAM allows 6,144 characters, without white space. The rest is for the document's frame. */
const POLICY_SIZE = 6050;
const STATEMENT_FRAME_SIZE = 20;

/** The longest that a deploy-time value is taken to be: a whole ARN, or a name within one. */
const ARN_SIZE = 140;
const NAME_SIZE = 80;
const PSEUDO_PARAMETER_SIZE = 14;
const PRIVATE_USE_PLANE = 0xf0000;

export interface PolicySetProps {
  roles: IRole[];
  permissions: Permission[];
  mostPolicies: number;
}

/** Answers with the permissions as it wrote them. */
export function attachPolicies(scope: Construct, id: string, props: PolicySetProps): Permission[] {
  const { roles, permissions, mostPolicies } = props;
  const policies = fit(scope, permissions, mostPolicies);
  policies.forEach((statements, index) => {
    const policy = new ManagedPolicy(scope, `${id}${index + 1}`, { roles, statements: statements.map(toStatement) });
    acknowledge(policy, 'IAM5', "Wildcards stand for the keys under a trigger's prefix, and for the runs of its job.");
  });
  return policies.flat();
}

export function toStatement(permission: Permission): PolicyStatement {
  return new PolicyStatement(permission);
}

/** One permission for each set of actions and conditions. */
function merge(permissions: Permission[]): Permission[] {
  const groups = new Map<string, Permission>();
  for (const permission of permissions) {
    const key = JSON.stringify([permission.actions, permission.conditions]);
    const group = groups.get(key) ?? { ...permission, resources: [] };
    group.resources.push(...permission.resources);
    groups.set(key, group);
  }
  return [...groups.values()].map((group) => ({ ...group, resources: [...new Set(group.resources)] }));
}

/** Names every resource if they fit. If not, it widens the longest lists, a step at a time, and warns. */
function fit(scope: Construct, permissions: Permission[], mostPolicies: number): Permission[][] {
  const exact = merge(permissions);
  const sizeOf = sizer(Stack.of(scope));
  const longest = Math.max(0, ...exact.map(({ resources }) => resources.length));
  for (let most = longest; ; most = Math.floor(most * 0.75)) {
    const groups = exact.map((group) => (group.resources.length > most ? widen(group, most) : group));
    const policies = pack(groups, sizeOf);
    if (policies.length <= mostPolicies) {
      warnOfWildcards(scope, exact, groups);
      return policies;
    }
    if (most === 0) {
      throw new UsageError(
        `The triggers of ${scope.node.path} name more resources than IAM's policies can hold. ` +
          'Share them out between two Landfall constructs.',
      );
    }
  }
}

function pack(groups: Permission[], sizeOf: (resource: string) => number): Permission[][] {
  const policies: Permission[][] = [];
  let room = 0;
  for (const group of groups) {
    const frame = STATEMENT_FRAME_SIZE + JSON.stringify({ ...group, resources: [] }).length;
    let statement: Permission | undefined;
    for (const resource of group.resources) {
      const size = sizeOf(resource);
      if (size + (statement ? 0 : frame) > room) {
        policies.push([]);
        room = POLICY_SIZE;
        statement = undefined;
      }
      if (!statement) {
        statement = { ...group, resources: [] };
        policies.at(-1)?.push(statement);
        room -= frame;
      }
      statement.resources.push(resource);
      room -= size;
    }
  }
  return policies;
}

function sizer(stack: Stack): (resource: string) => number {
  const pseudo = [stack.partition, stack.region, stack.account, Aws.PARTITION, Aws.REGION, Aws.ACCOUNT_ID];
  const sizeOf = (token: string, at: number): number => {
    if (pseudo.includes(token)) return PSEUDO_PARAMETER_SIZE;
    return at === 0 ? ARN_SIZE : NAME_SIZE;
  };
  return (resource) => `"${resource.replace(TOKEN, (token, _, at) => ' '.repeat(sizeOf(token, at)))}",`.length;
}

/** Roles, keys and secrets are never widened; nothing is past its account; writes stay within their bucket. */
function widen(group: Permission, most: number): Permission {
  if (group.actions.some((action) => /^(iam|sts|kms|secretsmanager):/.test(action))) return group;
  const writes = group.actions.some((action) => /^s3:(Put|Delete)/.test(action));
  const allowed = (prefix: string): boolean => /^arn(:[^:]*){4}:./u.test(prefix) && (!writes || prefix.includes('/'));

  // Each token becomes one character for the while, so that no prefix ends inside one.
  const tokens = [...new Set(group.resources.join().match(TOKEN))];
  const resources = group.resources.map((resource) =>
    resource.replace(TOKEN, (token) => String.fromCodePoint(PRIVATE_USE_PLANE + tokens.indexOf(token))),
  );
  const covering = new Map(widenPrefixes(resources, most, allowed).map((prefix): [string, string[]] => [prefix, []]));
  // The prefixes are sorted and none starts another, so a resource's own is the last that doesn't sort after it.
  const prefixes = [...covering.keys()];
  for (const resource of resources) {
    covering.get(prefixes[bisect(prefixes, (prefix) => prefix > resource) - 1] as string)?.push(resource);
  }
  const widened = [...covering].flatMap(([prefix, covered]) =>
    covered.length > 1 && allowed(prefix) ? `${prefix}*` : covered,
  );
  const restore = (character: string): string => tokens[(character.codePointAt(0) ?? 0) - PRIVATE_USE_PLANE] ?? '';
  return { ...group, resources: widened.map((resource) => resource.replace(/[\u{f0000}-\u{ffffd}]/gu, restore)) };
}

function warnOfWildcards(scope: Construct, exact: Permission[], groups: Permission[]): void {
  const named = new Set(exact.flatMap(({ resources }) => resources));
  const wildcards = groups.flatMap(({ resources }) => resources).filter((resource) => !named.has(resource));
  if (wildcards.length === 0) return;
  Annotations.of(scope).addWarningV2(
    'landfall:widenedPermissions',
    `IAM's policies can't name every resource of these triggers, so ${wildcards.length} wildcards such as ` +
      `${wildcards[0]} stand for those with similar names. For exact names, use several Landfall constructs.`,
  );
}
