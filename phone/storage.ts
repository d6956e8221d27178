/** IndexedDB, which the page and the service worker can both reach. */
import type { PhoneStorage } from '../src/remote/phone-storage.ts';

const DATABASE = 'banana';
const STORE = 'records';

function openDatabase(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open(DATABASE);

    opening.onupgradeneeded = (): void => void opening.result.createObjectStore(STORE);
    opening.onsuccess = (): void => resolve(opening.result);
    opening.onerror = (): void => reject(opening.error);
  });
}

/** A connection for each use, because phones close those of an app in the background. */
async function transact<Result>(
  mode: IDBTransactionMode,
  act: (store: IDBObjectStore) => IDBRequest<Result>,
): Promise<Result> {
  const database = await openDatabase();

  return new Promise<Result>((resolve, reject) => {
    const transaction = database.transaction(STORE, mode);
    const request = act(transaction.objectStore(STORE));

    transaction.oncomplete = (): void => resolve(request.result);
    transaction.onabort = (): void => reject(transaction.error);
  }).finally(() => database.close());
}

export const storage: PhoneStorage = {
  get: (key) => transact('readonly', (store) => store.get(key)),
  set: async (key, value) => void (await transact('readwrite', (store) => store.put(value, key))),
  delete: (key) => transact('readwrite', (store) => store.delete(key)),
  keys: async () => (await transact('readonly', (store) => store.getAllKeys())).map(String),
};
