import { join } from "node:path";
import { Logger } from "@aws-lambda-powertools/logger";

/** What the handlers use of Lambda's context. */
export interface Context {
  awsRequestId?: string;
  getRemainingTimeInMillis?: () => number;
}

export interface LogEntry {
  level: "info" | "warn" | "error";
  /** One of a few fixed phrases, so that a log filter can match it. */
  message: string;
  fields: Record<string, unknown>;
}

export type Log = (entry: LogEntry) => void;

/** It asks for the context at each entry, since a watch outlives the invocation that began it. */
export function openLog(context: () => Context | undefined): Log {
  const logger = new Logger({ serviceName: "kubecast" });
  return ({ level, message, fields }) =>
    logger[level](message, { requestId: context()?.awsRequestId, ...fields });
}

export function configLocation(): string {
  const { KUBECAST_CONFIG, LAMBDA_TASK_ROOT = "." } = process.env;
  return KUBECAST_CONFIG || join(LAMBDA_TASK_ROOT, "kubecast.yaml");
}
