<?php

declare(strict_types=1);

// Usage: php test-client.php URL REVISION TOOL EXPECTED_TEXT

use App\Models\User;
use Illuminate\Foundation\Testing\TestCase;
use Petstack\Roxy\Laravel\Testing\InteractsWithMcp;

require __DIR__ . '/vendor/autoload.php';

$_ENV['APP_BASE_PATH'] = __DIR__;

(new class('call') extends TestCase {
    use InteractsWithMcp;

    public function callTool(string $url, string $revision, string $tool, string $text): void
    {
        $this->setUp();

        $this
            ->actingAs(User::find(1), 'api')
            ->mcp($url, $revision)
            ->answering()
            ->answering()
            ->call($tool)
            ->assertText($text);
        echo $text;
    }
})->callTool(...array_slice($argv, 1));
