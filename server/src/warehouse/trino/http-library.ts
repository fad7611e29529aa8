// The build emits this module as a separate bundle, which is loaded only for a Trino connection.
export { default as got, type Response } from "got";
export { CookieJar } from "tough-cookie";
