import { toWordSet } from "../base/collections.ts";

const COMMON = `all and as case create distinct else false for from group having in intersect into not null on or
  order select then true union using when where with`;

const TRINO = `${COMMON} alter between by cast constraint cross cube current_catalog current_date current_path
  current_role current_schema current_time current_timestamp current_user deallocate delete describe drop end escape
  except execute exists extract full grouping inner insert is join json_array json_exists json_object json_query
  json_table json_value left like listagg localtime localtimestamp natural normalize outer prepare recursive right
  rollup skip table trim uescape unnest values`;

const POSTGRES = `${COMMON} analyse analyze any array asc asymmetric authorization binary both cast check collate
  collation column concurrently constraint cross current_catalog current_date current_role current_schema current_time
  current_timestamp current_user default deferrable desc do end except fetch foreign freeze full grant ilike initially
  inner is isnull join lateral leading left like limit localtime localtimestamp natural notnull offset only outer
  overlaps placing primary references returning right session_user similar some symmetric system_user table
  tablesample to trailing unique user variadic verbose window`;

const DUCKDB = `${POSTGRES} anti asof at by describe glob lambda pivot pivot_longer pivot_wider positional qualify semi
  show summarize unpack unpivot`;

const REDSHIFT = `${POSTGRES} aes128 aes256 allowoverwrite az64 backup between blanksasnull bytedict bzip2 credentials
  current_user_id deflate defrag delta delta32k disable emptyasnull enable encode encrypt encryption explicit
  globaldict256 globaldict64k gzip identity ignore interval language lun luns lzo lzop minus mostly16 mostly32 mostly8
  new nulls off offline oid old open parallel partition percent permissions pivot raw readratio recover rejectlog
  resort respect restore snapshot sysdate system tag tdes text255 text32k timestamp top truncatecolumns unnest unpivot
  wallet without`;

const SNOWFLAKE = `${COMMON} account alter any asof between by cast check column connect connection constraint cross
  current current_date current_time current_timestamp current_user database delete drop except exists following full
  grant gscluster ilike increment inner insert is issue join lateral left like localtime localtimestamp
  match_condition minus natural of organization qualify regexp revoke right rlike row rows sample schema set some start
  table tablesample to trigger try_cast unique update values view whenever`;

const BIGQUERY = `${COMMON} any array asc assert_rows_modified at between by cast collate contains cross cube current
  default define desc end enum escape except exclude exists extract fetch following full grouping groups hash if ignore
  inner interval is join lateral left like limit lookup merge natural new no nulls of outer over partition preceding
  proto qualify range recursive respect right rollup rows set some struct tablesample to treat unbounded unnest window
  within`;

const SPARK = `${COMMON} anti any authorization both cast check collate column constraint cross current_date
  current_time current_timestamp current_user end escape except fetch filter foreign full grant inner is join lateral
  leading left minus natural offset only outer overlaps primary references right semi session_user some table time to
  trailing unique unknown user`;

const TSQL = `${POSTGRES} add alter backup begin between break browse bulk by cascade checkpoint close clustered commit
  compute contains continue convert current cursor database declare delete deny disk distributed double drop dump
  escape exec execute exists exit external file function goto identity if index insert key kill load merge national of
  off open option over percent pivot plan precision print proc procedure public read restore restrict return revert
  revoke rollback rowcount rule save schema set shutdown statistics top tran transaction trigger truncate unpivot
  update use values varying view while`;

/** Keywords that must be quoted as column names, by dialect family. An unknown adapter uses their union, `any`. */
export const RESERVED_WORDS = {
  trino: toWordSet(TRINO),
  postgres: toWordSet(POSTGRES),
  duckdb: toWordSet(DUCKDB),
  redshift: toWordSet(REDSHIFT),
  snowflake: toWordSet(SNOWFLAKE),
  bigquery: toWordSet(BIGQUERY),
  spark: toWordSet(SPARK),
  tsql: toWordSet(TSQL),
  any: toWordSet([TRINO, DUCKDB, SNOWFLAKE, BIGQUERY, SPARK, TSQL].join(" ")),
} as const;
