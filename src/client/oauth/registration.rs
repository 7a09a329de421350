//! Dynamic client registration. rmcp's always asks for refresh tokens and for no secret, and a server
//! that offers either differently refuses it.

use reqwest::Url;
use rmcp::transport::OAuthAddressPolicy;
use rmcp::transport::auth::AuthorizationMetadata;
use serde::Deserialize;
use serde_json::json;

use super::Flow;
use crate::client::Error;
use crate::client::http::{broken, client_for, read_body, refused};
use crate::protocol::is_loopback_host;

const LONGEST_ANSWER: usize = 1 << 20;

#[derive(Deserialize)]
struct Registered {
    client_id: String,
    client_secret: Option<String>,
}

/// Gives the client's id and its secret.
pub async fn register(
    flow: Flow<'_>,
    metadata: &AuthorizationMetadata,
    redirect_uri: &str,
    scopes: &[String],
) -> Result<(String, Option<String>), Error> {
    let endpoint = metadata.registration_endpoint.as_deref().and_then(|url| Url::parse(url).ok());
    let endpoint = endpoint.ok_or_else(|| {
        Error::authorization("The authorization server does not let clients register: give a clientId.")
    })?;
    let offered = |list: &str, wanted: &[&'static str]| -> Vec<&str> {
        let listed = metadata.additional_fields.get(list).and_then(|listed| listed.as_array());
        wanted
            .iter()
            .copied()
            .filter(|name| listed.is_none_or(|listed| listed.iter().any(|value| value == name)))
            .collect()
    };
    let methods =
        offered("token_endpoint_auth_methods_supported", &["none", "client_secret_basic", "client_secret_post"]);
    let is_web = Url::parse(redirect_uri).is_ok_and(|uri| !uri.host_str().is_some_and(is_loopback_host));
    let mut request = json!({
        "client_name": flow.errand.client.settings.name,
        "application_type": if is_web { "web" } else { "native" },
        "redirect_uris": [redirect_uri],
        "response_types": ["code"],
        "grant_types": offered("grant_types_supported", &["authorization_code", "refresh_token"]),
        "token_endpoint_auth_method": methods.first().unwrap_or(&"none"),
    });
    if !scopes.is_empty() {
        request["scope"] = scopes.join(" ").into();
    }
    let failed = |error: Error| Error::authorization(format!("The client could not register. {error}"));
    let registered = post(flow, &endpoint, request.to_string()).await.map_err(failed)?;
    Ok((registered.client_id, registered.client_secret.filter(|secret| !secret.is_empty())))
}

/// The endpoint is the server's choice, so it may lead only where rmcp's own requests may.
async fn post(flow: Flow<'_>, endpoint: &Url, body: String) -> Result<Registered, Error> {
    let policy = OAuthAddressPolicy::new(flow.url);
    let policy = if flow.settings.issuer.is_some() { policy.allowing_private_addresses() } else { policy };
    if !policy.allows_url(endpoint) {
        return Err(Error::connection("The registration endpoint is on a private network."));
    }
    let place = (endpoint.host_str().unwrap_or_default(), endpoint.port_or_known_default().unwrap_or_default());
    // A proxy may know a name that this machine does not.
    let found = tokio::net::lookup_host(place).await.into_iter().flatten();
    let addresses: Vec<_> = found.filter(|address| policy.allows_resolved_ip(address.ip())).collect();
    let request =
        client_for(endpoint, Some(&addresses))?.post(endpoint.clone()).header("content-type", "application/json");
    let response = request.body(body).send().await.map_err(|error| broken(endpoint, error))?;
    let (status, answer) = (response.status(), read_body(response, LONGEST_ANSWER).await?);
    if !status.is_success() {
        return Err(refused(endpoint, status, &answer));
    }
    let registered =
        serde_json::from_slice(&answer).ok().filter(|registered: &Registered| !registered.client_id.is_empty());
    registered.ok_or_else(|| Error::protocol("The answer holds no client_id."))
}
