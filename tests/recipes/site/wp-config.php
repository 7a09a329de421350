<?php

declare(strict_types=1);

define('DB_NAME', 'wordpress');
define('DB_USER', 'wordpress');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:' . getenv('DATABASE_SOCKET'));
define('WP_HOME', 'http://127.0.0.1');
define('WP_SITEURL', WP_HOME);
// Application passwords need HTTPS anywhere else.
define('WP_ENVIRONMENT_TYPE', 'local');
define('DISABLE_WP_CRON', true);
// A notice, such as one about misusing the REST API, then spoils the reply and fails the test.
define('WP_DEBUG', true);

$table_prefix = 'wp_';

require_once ABSPATH . 'wp-settings.php';
