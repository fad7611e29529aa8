"""Resolves each case on standard input with dbt-athena and boto3, and prints the results as JSON."""

import json
import os
import sys
from urllib.parse import urlsplit

import botocore.credentials
import botocore.loaders
import botocore.session
import botocore.tokens
from botocore.httpsession import URLLib3Session
from dbt.adapters.athena.connections import AthenaConnection, AthenaCredentials


class Intercepted(Exception):
    """Carries a signed request that was not sent."""


def intercept_request(request, **_):
    raise Intercepted(request)


def send_to_loopback(session, request, send=URLLib3Session.send):
    assert urlsplit(request.url).hostname == "127.0.0.1", f"Non-loopback request to {request.url}"
    return send(session, request)


def capture_request(client, operation, **parameters):
    client.meta.events.register("before-send", intercept_request)
    try:
        getattr(client, operation)(**parameters)
    except Intercepted as intercepted:
        request = intercepted.args[0]
    url = urlsplit(request.url)
    access_key, _, region = request.headers["Authorization"].decode().split("Credential=")[1].split("/")[:3]
    token = request.headers.get("X-Amz-Security-Token", b"").decode()
    return {"origin": f"{url.scheme}://{url.netloc}", "accessKey": access_key, "region": region, "token": token}


def resolve_case(case):
    os.environ.clear()
    os.environ.update(case["variables"])
    os.chdir(case["root"])
    # boto3 expands this path when it is imported.
    botocore.credentials.SSOProvider._SSO_TOKEN_CACHE_DIR = os.path.expanduser("~/.aws/sso/cache")
    botocore.tokens.SSOTokenProvider._SSO_TOKEN_CACHE_DIR = os.path.expanduser("~/.aws/sso/cache")
    connection = AthenaConnection(AthenaCredentials(**case["fields"])).connect()
    athena = connection._client
    glue = connection.session.client("glue", region_name=connection.region_name)
    ca_bundle = athena._endpoint.http_session._verify
    return {
        "athena": capture_request(athena, "get_query_execution", QueryExecutionId="1"),
        "glue": capture_request(glue, "get_table", DatabaseName="d", Name="t"),
        "sts": capture_request(connection.session.client("sts"), "get_caller_identity"),
        "caBundle": None if ca_bundle is True else os.path.abspath(os.path.expanduser(ca_bundle)),
        "maxAttempts": athena.meta.config.retries["total_max_attempts"],
    }


URLLib3Session.send = send_to_loopback
# One loader parses each service model once for all sessions.
loader = botocore.loaders.create_loader()
botocore.session.create_loader = lambda _search_path: loader

results = []
for test_case in json.load(sys.stdin):
    try:
        results.append(resolve_case(test_case))
    except Exception as error:
        results.append({"error": f"{type(error).__name__}: {error}"})
json.dump(results, sys.stdout)
