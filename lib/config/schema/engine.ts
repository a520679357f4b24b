import * as z from "zod";

const delimiter = z.string().min(1);

/** For whatever names a template. */
export const engineFields = {
  engine: z
    .enum(["handlebars", "go"])
    .optional()
    .describe("The template's language. Default: go for .tmpl, .gotmpl and .tpl, else handlebars."),
  delimiters: z
    .tuple([delimiter, delimiter])
    .optional()
    .describe("For a Go template: what opens and what closes an action, in place of {{ and }}."),
};
