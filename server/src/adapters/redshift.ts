import { REDSHIFT_DIALECT } from "../sql/dialect.ts";
import { KEY_CONSTRAINTS } from "./constraints.ts";
import { defineAdapter } from "./defaults.ts";
import { POSTGRES_PROFILE_ALIASES } from "./postgres.ts";

export const REDSHIFT = defineAdapter("redshift", {
  displayName: "Redshift",
  dialect: REDSHIFT_DIALECT,
  sqlfluffDialect: "redshift",
  parents: ["postgres"],
  aliases: { dbname: "database" },
  getNow: () => "getdate()",
  capabilities: { castsToContractTypes: true, parenthesizesViewSql: true },
  constraints: { enforced: ["not_null"], metadataOnly: ["unique", ...KEY_CONSTRAINTS] },
  defaultIncrementalStrategy: "delete+insert",
  distinctiveKeyPattern: /\b(dist|sort_type|bind):/,
  profile: { aliases: POSTGRES_PROFILE_ALIASES },
});
