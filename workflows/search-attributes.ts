import { defineSearchAttributeKey, type SearchAttributeKey } from '@temporalio/common';

export const BuildStatus: SearchAttributeKey<'KEYWORD'> = defineSearchAttributeKey('BuildStatus', 'KEYWORD');
export const BuildWaitingFor: SearchAttributeKey<'KEYWORD'> = defineSearchAttributeKey('BuildWaitingFor', 'KEYWORD');
export const BuildPhase: SearchAttributeKey<'KEYWORD'> = defineSearchAttributeKey('BuildPhase', 'KEYWORD');
export const BuildTeam: SearchAttributeKey<'KEYWORD'> = defineSearchAttributeKey('BuildTeam', 'KEYWORD');
export const BuildCostUsd: SearchAttributeKey<'DOUBLE'> = defineSearchAttributeKey('BuildCostUsd', 'DOUBLE');

/** A workflow that sets an attribute which its server does not know gets stuck, so all are registered at start-up. */
export const SEARCH_ATTRIBUTES: readonly SearchAttributeKey<'KEYWORD' | 'DOUBLE'>[] = [
  BuildStatus,
  BuildWaitingFor,
  BuildPhase,
  BuildTeam,
  BuildCostUsd,
];
