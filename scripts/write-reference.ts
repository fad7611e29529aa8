import { writeFileSync } from "node:fs";
import { generateReferencePage, REFERENCE_PAGE } from "./reference.ts";

writeFileSync(REFERENCE_PAGE, generateReferencePage());
