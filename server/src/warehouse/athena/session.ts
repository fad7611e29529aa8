import type { Agent } from "node:http";
import { readCaBundle } from "../certificates.ts";
import { createHttpAgents, type HttpAgents } from "../http-agents.ts";
import { WarehouseError } from "../warehouse.ts";
import type { IniSection } from "./ini.ts";
import type { SharedConfig } from "./shared-config.ts";

/** The service identifiers of `AWS_ENDPOINT_URL_<SERVICE>` and of a `services` section. */
type Service = "athena" | "glue" | "sts" | "sso" | "signin";

export interface SessionOptions {
  readonly region: string;
  readonly maxAttempts: number;
  /** Timeout of one HTTP response, in milliseconds. */
  readonly timeout: number;
}

export interface ClientConfig {
  readonly region: string;
  readonly endpoint: string | undefined;
  readonly ignoreConfiguredEndpointUrls: true;
  readonly useFipsEndpoint: boolean;
  readonly useDualstackEndpoint: boolean;
  readonly useGlobalEndpoint: boolean;
  readonly maxAttempts: number;
  readonly retryMode: "standard";
  readonly requestHandler: {
    readonly httpAgent: Agent;
    readonly httpsAgent: Agent;
    readonly connectionTimeout: number;
    readonly socketTimeout: number;
  };
}

/** The settings of a boto3 `Session`: one AWS profile, overridden by environment variables. */
export class AwsSession {
  readonly config: SharedConfig;
  /** Undefined for the implicit default profile. */
  readonly profileName: string | undefined;
  readonly profile: IniSection;
  /** Undefined when the default trust store applies. */
  readonly caBundlePath: string | undefined;
  private readonly agents: HttpAgents;
  private readonly options: SessionOptions;

  constructor(config: SharedConfig, profileName: string | undefined, options: SessionOptions) {
    this.config = config;
    this.options = options;
    this.profileName = profileName ?? config.getEnvironmentProfileName();
    this.profile = config.getProfile(this.profileName);
    const { variables, root } = config.environment;
    const caBundle = this.getSetting("ca_bundle") || variables.REQUESTS_CA_BUNDLE;
    this.caBundlePath = caBundle ? config.resolvePath(caBundle) : undefined;
    const ca = this.caBundlePath
      ? readCaBundle(this.caBundlePath, "AWS_CA_BUNDLE, ca_bundle or REQUESTS_CA_BUNDLE")
      : undefined;
    this.agents = createHttpAgents({ variables, root, tls: { ca } });
  }

  destroy(): void {
    for (const agent of Object.values(this.agents)) agent.destroy();
  }

  /** Reads the variable `AWS_<NAME>`, else the profile's option `name`. */
  getSetting(name: string): string | undefined {
    return this.config.environment.variables[`AWS_${name.toUpperCase()}`] ?? this.profile.get(name);
  }

  isEnabled(name: string): boolean {
    return this.getSetting(name)?.toLowerCase() === "true";
  }

  /** Sets every option that the SDK would otherwise read from `process.env` and the profile that it selects. */
  getClientConfig(service: Service, endpointUrl?: string): ClientConfig {
    const endpoint = endpointUrl ?? this.findConfiguredEndpoint(service);
    const region = this.options.region.replace(/fips-|-fips/, "");
    return {
      region,
      endpoint,
      ignoreConfiguredEndpointUrls: true,
      // boto3 lets a custom endpoint override both variants; the JavaScript SDK rejects the combination.
      useFipsEndpoint: !endpoint && (region !== this.options.region || this.isEnabled("use_fips_endpoint")),
      useDualstackEndpoint: !endpoint && this.isEnabled("use_dualstack_endpoint"),
      useGlobalEndpoint: this.getSetting("sts_regional_endpoints") === "legacy",
      maxAttempts: this.options.maxAttempts,
      retryMode: "standard",
      requestHandler: {
        httpAgent: this.agents.http,
        httpsAgent: this.agents.https,
        connectionTimeout: this.options.timeout,
        socketTimeout: this.options.timeout,
      },
    };
  }

  private findConfiguredEndpoint(service: Service): string | undefined {
    if (this.isEnabled("ignore_configured_endpoint_urls")) return undefined;
    const { variables } = this.config.environment;
    return (
      variables[`AWS_ENDPOINT_URL_${service.toUpperCase()}`] ||
      variables.AWS_ENDPOINT_URL ||
      this.findServicesSection()?.get(`${service}.endpoint_url`) ||
      this.profile.get("endpoint_url") ||
      undefined
    );
  }

  private findServicesSection(): IniSection | undefined {
    const name = this.profile.get("services");
    if (name === undefined) return undefined;
    const section = this.config.getConfigSection("services", name);
    if (section?.size) return section;
    throw new WarehouseError(
      "connection",
      `The AWS profile "${this.profileName ?? "default"}" refers to [services ${name}], which ${this.config.configPath} does not define.`,
    );
  }
}
