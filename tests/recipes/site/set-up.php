<?php

declare(strict_types=1);

// Installs the site with two authors, a draft for each, and a subscriber. Prints their application passwords.

(new mysqli('localhost', socket: getenv('DATABASE_SOCKET')))->query('CREATE DATABASE wordpress');

define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = '127.0.0.1';
require __DIR__ . '/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Recipes', 'admin', 'admin@site.example', is_public: false);
$wp_rewrite->set_permalink_structure('/%postname%/');
delete_option('rewrite_rules');

$passwords = [];
foreach (['writer' => 'author', 'colleague' => 'author', 'reader' => 'subscriber'] as $login => $role) {
    $id = wp_insert_user(['user_login' => $login, 'user_pass' => "{$login}'s own password", 'role' => $role]);
    [$passwords[$login]] = WP_Application_Passwords::create_new_application_password($id, ['name' => 'MCP']);
    if ($role === 'author') {
        wp_insert_post(['post_author' => $id, 'post_title' => "Café notes, by {$login}", 'post_status' => 'draft']);
    }
}
echo json_encode($passwords);
