import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The longest files, since vitest knows no durations in a fresh clone, and then the projects. */
const order = [
  "e2e/install.real.test.ts",
  "e2e/limits.real.test.ts",
  "e2e/linger.real.test.ts",
  "install/kill.test.ts",
  "simulation/simulation.test.ts",
  "real",
  "slow",
  "fast",
];

const rank = ({ moduleId, project }: TestSpecification) =>
  order.findIndex((entry) => moduleId.endsWith(`/${entry}`) || entry === project.name);

/** Ends a run with the short files, so that no core idles while a long one finishes. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
