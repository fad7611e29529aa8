import pLimit from "p-limit";
import type { DbtEnvironment } from "../dbt/api.ts";
import { getFailureMessage } from "../dbt/run.ts";
import { type AdapterResponse, createAdapterWarehouse, readAdapterCallsTemplate } from "./adapter-calls.ts";
import { parseAdapterError } from "./adapter-errors.ts";
import { type Warehouse, WarehouseError } from "./warehouse.ts";

const RESPONSE_MARKER = "plumbline-response:";

/** Back end for a dbt without a Python environment. Each call runs `dbt compile --inline`, which logs the response. */
export function openCommandWarehouse(dbt: DbtEnvironment, target: string): Warehouse {
  // Neither the dbt Cloud CLI nor DuckDB allows concurrent dbt processes.
  const runSerially = pLimit(1);
  // Without a profile, `target` is a fallback name that dbt would reject.
  const profileTarget = dbt.getTargetNames().includes(target) ? target : undefined;

  const callAdapter = async (request: object, signal: AbortSignal | undefined): Promise<AdapterResponse> => {
    const args = ["compile", "--inline", buildInlineTemplate(request)];
    if (dbt.getRemainingCommandLength(args) < 0) {
      throw new WarehouseError("sql", "This query is too long for dbt's command line. Build the model with dbt first.");
    }
    const { events } = await dbt.run(args, {
      signal,
      target: profileTarget,
      unredacted: true,
    });
    const responseMessage = events.find(({ info }) => info.msg.includes(RESPONSE_MARKER))?.info.msg;
    if (!responseMessage)
      throw parseAdapterError(getFailureMessage(events).replace(/^\s*Database Error in sql_?operation.*\n/m, ""));
    return JSON.parse(responseMessage.slice(responseMessage.indexOf(RESPONSE_MARKER) + RESPONSE_MARKER.length));
  };
  return {
    ...createAdapterWarehouse((request, signal) => runSerially(callAdapter, request, signal)),
    close: async () => {},
  };
}

function buildInlineTemplate(request: object): string {
  // Unicode escapes prevent user input from being parsed as Jinja.
  const escapeUnicode = (text: string, unsafe: RegExp): string =>
    text.replace(unsafe, (codeUnit) => `\\u${codeUnit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const json = escapeUnicode(JSON.stringify(escapeUnicode(JSON.stringify(request), /[\x7f-\uffff]/g)), /[{}%]/g);
  const [markerStart, markerEnd] = [RESPONSE_MARKER.slice(0, 4), RESPONSE_MARKER.slice(4)];
  return (
    `{% if execute %}{% set request = fromjson(${json}) %}${readAdapterCallsTemplate().replace(/\{#.*?#\}|\r?\n\s*/g, "")}` +
    // The marker is split so that an error that quotes this template is not parsed as the response.
    `{% do log('${markerStart}' ~ '${markerEnd}' ~ tojson(response), info=true) %}{% endif %}select 1`
  );
}
