security:
    providers:
        users:
            id: App\Security\UserProvider
    role_hierarchy:
        ROLE_ADMIN: [ROLE_STAFF]
