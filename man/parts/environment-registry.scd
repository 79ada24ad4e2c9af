*REGISTRY_AUTH_FILE*, *DOCKER_CONFIG*, *XDG_RUNTIME_DIR* and *XDG_CONFIG_HOME* lead to a registry's
logins. *SSL_CERT_FILE*, *SSL_CERT_DIR*, *https_proxy*, *http_proxy* and *no_proxy* apply to
connections. *fcvm-image*(1) has the rules. *CONTAINERS_REGISTRIES_CONF* names a file of mirrors; see
*fcvm-registries*(5).
