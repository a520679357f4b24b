import { access, constants, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { isS3Url, parseS3Url, type S3Location } from "../aws/s3-url.ts";
import { internalFolder } from "../config/store-keys.ts";
import type { Store } from "../store/store.ts";
import { codeOf, messageOf } from "../util/errors.ts";
import { type Deadline, failed, ok, type Verdict, warning, within } from "./finding.ts";

/** `isDefault`: neither the config nor the environment names a store. */
export async function checkStore(
  store: Store,
  { keys, isDefault, deadline }: { keys: string[]; isDefault: boolean; deadline: Deadline },
): Promise<Verdict[]> {
  const { location } = store;
  if (isDefault)
    return [
      ok("none is set: `serverless deploy` makes a bucket, which commands reach through KUBECAST_STORE"),
    ];
  const inS3 = isS3Url(location);
  try {
    await within(deadline, async (signal) => {
      if (!inS3) await checkWritable(location);
      // Only a GET tells a missing bucket from a missing key.
      await store.get(`${internalFolder}/doctor`, signal);
      await Promise.all(keys.map((key) => store.head(key, signal)));
    });
  } catch (error) {
    const remedy = inS3
      ? "correct `store`, or create the bucket; check the AWS credentials, their permissions and the region"
      : "correct `store`, or give this user a folder there that it can read and write";
    return [failed(messageOf(error), remedy)];
  }
  if (!inS3) return [ok("the folder can be used")];
  return [ok("the bucket exists and can be read"), await checkVersioning(parseS3Url(location), deadline)];
}

/** A folder that is missing is made by the first write. */
async function checkWritable(folder: string): Promise<void> {
  try {
    if (!(await stat(folder)).isDirectory()) throw new Error(`${folder} is a file, not a folder`);
    await access(folder, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    await checkWritable(dirname(folder));
  }
}

async function checkVersioning(at: S3Location, deadline: Deadline): Promise<Verdict> {
  const { S3Objects } = await import("../aws/s3.ts");
  try {
    if (await within(deadline, () => new S3Objects().keepsVersions(at))) return ok("versioning is on");
    return warning(
      "versioning is off, so an output cannot go back to an earlier version",
      `run \`aws s3api put-bucket-versioning --bucket ${at.bucket} --versioning-configuration Status=Enabled\``,
    );
  } catch (error) {
    return warning(
      messageOf(error),
      "look at the bucket's versioning with credentials that may; going back needs it",
    );
  }
}
