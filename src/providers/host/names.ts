export const HOST_ID = 'host';

/** Leaves the choice of model to the client. */
export const HOST_DEFAULT_MODEL = 'default';
