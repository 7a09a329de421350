<?php

declare(strict_types=1);

namespace Shop;

enum Shipping: string
{
    case Standard = 'standard';
    case Express = 'express';
}
