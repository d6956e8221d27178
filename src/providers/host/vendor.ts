import type { HostModel } from '../../protocol/client/options.ts';
import type { Adapter, Provider, Vendor } from '../provider.ts';
import { HOST_DEFAULT_MODEL, HOST_ID } from './names.ts';

/** Whatever model the client of the stdio engine has. */
export function hostVendor(hostModel: HostModel): Vendor {
  return {
    id: HOST_ID,
    name: "The client's model",
    wire: 'own',
    needsKey: false,
    models: [HOST_DEFAULT_MODEL],
    async load(): Promise<Adapter> {
      const { hostProvider } = await import('./adapter.ts');

      return { createAdapter: (connection): Provider => hostProvider(hostModel, connection) };
    },
  };
}
