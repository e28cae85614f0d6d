export type Signer = object;
