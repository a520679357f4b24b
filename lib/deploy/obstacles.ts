export { deployErrors as obstaclesTo } from "./deploy-errors.ts";
