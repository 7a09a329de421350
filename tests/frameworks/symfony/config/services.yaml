services:
    _defaults:
        autowire: true
        autoconfigure: true

    App\:
        resource: ../src/
        exclude: ../src/Kernel.php

    App\Probe\:
        resource: ../probe/

    App\Mcp\Tools:
        shared: false

    Doctrine\DBAL\Connection:
        factory: [Doctrine\DBAL\DriverManager, getConnection]
        arguments: [{ driver: pdo_sqlite, path: '%kernel.project_dir%/database/database.sqlite' }]
