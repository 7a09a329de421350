security:
    firewalls:
        mcp:
            stateless: true
            access_token:
                token_handler: App\Security\TokenHandler
    access_control:
        - { path: ^/, roles: IS_AUTHENTICATED }

framework:
    rate_limiter:
        scarce: { policy: fixed_window, limit: 5, interval: 1 hour, lock_factory: null }
