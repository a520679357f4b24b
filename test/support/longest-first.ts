import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest knows no durations in a fresh clone. */
const longestFiles =
  /\/(e2e\/(install|limits|linger|policy|schedules)\.real|install\/kill|simulation)\.test\.ts$/;
const projects = ["real", "slow", "fast"];

const rank = ({ moduleId, project }: TestSpecification) =>
  longestFiles.test(moduleId) ? -1 : projects.indexOf(project.name);

/** Ends a run with the short files, so that no core idles while a long one finishes. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
