import { isS3Url } from "../aws/s3-url.ts";
import { FolderStore } from "./folder.ts";
import { S3Store } from "./s3.ts";
import type { ListableStore } from "./store.ts";

/** Touches nothing until the first read or write. */
export function openStore(location: string): ListableStore {
  return isS3Url(location) ? new S3Store(location) : new FolderStore(location);
}
