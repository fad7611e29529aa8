import {
  GENERIC_DIALECT,
  MYSQL_DIALECT,
  POSTGRES_DIALECT,
  SPARK_DIALECT,
  TRINO_DIALECT,
  TSQL_DIALECT,
} from "../sql/dialect.ts";
import type { AdapterDefinition } from "./definition.ts";

type KnownFields = Pick<AdapterDefinition, "dialect"> & Partial<Pick<AdapterDefinition, "capabilities">>;

const POSTGRES_COMPATIBLE: KnownFields = { dialect: POSTGRES_DIALECT, capabilities: { parenthesizesViewSql: true } };
const DB2: KnownFields = { dialect: { ...GENERIC_DIALECT, limitSyntax: "fetch" } };

/** Adapters that are read from their installed source, with the fields that the source does not state. */
export const THIRD_PARTY_ADAPTERS: ReadonlyMap<string, KnownFields> = new Map(
  Object.entries<KnownFields>({
    presto: { dialect: TRINO_DIALECT },
    alloydb: POSTGRES_COMPATIBLE,
    materialize: POSTGRES_COMPATIBLE,
    risingwave: POSTGRES_COMPATIBLE,
    glue: { dialect: SPARK_DIALECT },
    hive: { dialect: SPARK_DIALECT },
    sqlserver: { dialect: TSQL_DIALECT },
    synapse: { dialect: TSQL_DIALECT },
    fabric: { dialect: TSQL_DIALECT },
    oracle: { dialect: { ...GENERIC_DIALECT, caseFolding: "upper", caseSensitive: true, limitSyntax: "fetch" } },
    ibmdb2: DB2,
    db2: DB2,
    teradata: { dialect: { ...GENERIC_DIALECT, limitSyntax: "top" } },
    mysql: { dialect: MYSQL_DIALECT },
    starrocks: { dialect: MYSQL_DIALECT },
  }),
);
