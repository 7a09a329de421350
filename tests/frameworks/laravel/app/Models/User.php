<?php

declare(strict_types=1);

namespace App\Models;

final class User extends \Illuminate\Foundation\Auth\User {}
