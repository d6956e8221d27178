/** Who pays for a model's tokens, which decides what a cap does about one that has no price. */
import type { Billing } from '../../agent/meter.ts';
import { SOURCES } from '../../providers/catalogue/sources.ts';
import { findVendor } from '../../providers/vendors/rows.ts';
import type { Server } from './connection.ts';

async function isOnTheInternet(baseUrl: string): Promise<boolean> {
  const { networkOf } = await import('../../platform/networks.ts');

  return networkOf(new URL(baseUrl)) === 'public';
}

/** A provider that may be any server at all is told by its key and its address. */
async function isBilled({ vendor, baseUrl, apiKey }: Server): Promise<boolean> {
  if (vendor.wire === 'own' || SOURCES[vendor.id]?.isSubscription) {
    return false;
  }

  if (vendor.isLocal) {
    return apiKey !== undefined && isOnTheInternet(baseUrl);
  }

  return findVendor(vendor.id) !== undefined || apiKey !== undefined || isOnTheInternet(baseUrl);
}

export async function billingOf(server: Server): Promise<Billing> {
  const { id, keyOf, wire, isLocal } = server.vendor;
  const isGateway = id === 'openrouter' || isLocal === true || !findVendor(id);

  return {
    isBilled: await isBilled(server),
    mayReportCost: isGateway && wire === 'chat-completions',
    canRefresh: SOURCES[keyOf ?? id]?.modelsDev !== undefined,
  };
}
