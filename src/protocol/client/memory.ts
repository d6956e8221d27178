/** A record as it is stored, so it may have further fields. */
export interface RememberedFact {
  id: string;
  fact: string;
  /** An ISO time. */
  createdAt?: string;
}

/** Each method is refused while memory is off. */
export interface MemoryService {
  list(): Promise<RememberedFact[]>;
  /** A fact that is already there is returned, and not added again. */
  add(fact: string): Promise<RememberedFact>;
  /** An unknown id is an error. */
  delete(id: string): Promise<RememberedFact>;
}
