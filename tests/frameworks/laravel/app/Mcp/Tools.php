<?php

declare(strict_types=1);

namespace App\Mcp;

use App\Models\Order;
use App\Probe\Probe;
use Illuminate\Auth\Access\Response;
use Illuminate\Support\Facades\Auth;
use Illuminate\Support\Facades\Context;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Log;
use Petstack\Roxy\Attribute\AsResourceTemplate;
use Petstack\Roxy\Attribute\AsTool;

use function Illuminate\Support\defer;

final class Tools
{
    use Probe;

    #[AsTool]
    public function refuse(string $how): void
    {
        match ($how) {
            'abort' => abort(409, 'It has shipped.'),
            'abort without a message' => abort(429),
            'abort with a server error' => abort(503, 'The database is on fire.'),
            'deny' => Response::deny('Ask your manager.')->authorize(),
            'deny as not found' => Response::denyAsNotFound()->authorize(),
            'authenticate' => Auth::guard('web')->authenticate(),
            'first model' => Order::where('status', 'lost')->firstOrFail(),
            'sole record' => DB::table('orders')->where('status', 'lost')->sole(),
        };
    }

    #[AsResourceTemplate('shop://orders/{id}')]
    public function order(int $id): Order
    {
        return Order::findOrFail($id);
    }

    /** Says what it finds of an earlier call, then leaves the same for the next. */
    #[AsTool]
    public function litter(string $text): array
    {
        config(['litter' => $text]);
        $remembered = once(static fn(): string => config('litter'));
        $found = [
            Context::get('litter'),
            Log::sharedContext(),
            app()->getLocale(),
            $remembered,
            request()->user()?->name,
        ];
        Context::add('litter', $text);
        Log::shareContext(['litter' => $text]);
        app()->setLocale('de');
        defer(static fn() => Log::error("Deferred {$text}"));

        return ['found' => $found];
    }

    private function userName(): ?string
    {
        return Auth::user()?->name;
    }
}
