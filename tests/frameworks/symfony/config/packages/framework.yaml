framework:
    secret: '%env(APP_KEY)%'
    session:
        save_path: '%kernel.project_dir%/var/sessions'
        handler_id: session.handler.native_file
    messenger:
        transports:
            async: doctrine://default?table_name=jobs
