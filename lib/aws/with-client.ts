import { clientOptions } from "./client-options.ts";

/** A client for one job, in the region of an ARN. A plain name lives in the caller's own region. */
export async function withClient<Client extends { destroy(): void }, Result>(
  Client: new (options: typeof clientOptions & { region?: string }) => Client,
  nameOrArn: string,
  use: (client: Client) => Promise<Result>,
): Promise<Result> {
  const client = new Client({ ...clientOptions, region: /^arn:[^:]+:[^:]+:([^:]+):/.exec(nameOrArn)?.[1] });
  return use(client).finally(() => client.destroy());
}
