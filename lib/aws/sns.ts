import { PublishCommand, type PublishCommandInput, SNSClient } from "@aws-sdk/client-sns";
import { withClient } from "./with-client.ts";

export function publish(
  input: PublishCommandInput & { TopicArn: string },
  abortSignal: AbortSignal,
): Promise<void> {
  return withClient(SNSClient, input.TopicArn, async (client) => {
    await client.send(new PublishCommand(input), { abortSignal });
  });
}
