<?php

declare(strict_types=1);

namespace Petstack\Roxy\Tests\Support\Access;

use Petstack\Roxy\Tests\Support\Json;

/** A key of the mock issuer. It signs with OpenSSL and libsodium, which share no code with the extension. */
final class SigningKey
{
    /** @var array<string, self> RSA keys are slow to make. */
    private static array $made = [];

    private readonly \OpenSSLAsymmetricKey|string $secret;

    private function __construct(
        public readonly string $id,
        public readonly string $algorithm,
    ) {
        $this->secret = match ($algorithm) {
            'EdDSA' => sodium_crypto_sign_keypair(),
            'ES256' => openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']),
            'ES384' => openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'secp384r1']),
            default => openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_RSA, 'private_key_bits' => 2048]),
        };
    }

    public static function named(string $id = 'first', string $algorithm = 'RS256'): self
    {
        return self::$made["{$id} {$algorithm}"] ??= new self($id, $algorithm);
    }

    /**
     * A JWT with any header and any signature.
     *
     * @param \Closure(string): string $sign
     */
    public static function assemble(array $header, array $claims, \Closure $sign): string
    {
        $signed = self::base64Url(Json::encode($header)) . '.' . self::base64Url(Json::encode($claims));

        return "{$signed}." . self::base64Url($sign($signed));
    }

    /** @param array<string, mixed> $header Replaces members of the usual one. */
    public function sign(array $claims, array $header = []): string
    {
        return self::assemble(
            $header + ['alg' => $this->algorithm, 'kid' => $this->id],
            $claims,
            $this->signature(...),
        );
    }

    /** @return array<string, string> The public half. */
    public function jwk(): array
    {
        $details = is_string($this->secret) ? [] : openssl_pkey_get_details($this->secret);
        $coordinate = fn(string $name): string => self::base64Url($this->padded($details['ec'][$name]));

        return (
            ['kid' => $this->id, 'use' => 'sig']
            + match ($this->algorithm) {
                'EdDSA' => [
                    'kty' => 'OKP',
                    'crv' => 'Ed25519',
                    'x' => self::base64Url(sodium_crypto_sign_publickey($this->secret)),
                ],
                'ES256', 'ES384' => [
                    'kty' => 'EC',
                    'crv' => "P-{$this->bits()}",
                    'x' => $coordinate('x'),
                    'y' => $coordinate('y'),
                ],
                default => [
                    'kty' => 'RSA',
                    'n' => self::base64Url($details['rsa']['n']),
                    'e' => self::base64Url($details['rsa']['e']),
                ],
            }
        );
    }

    private function signature(string $signed): string
    {
        if (is_string($this->secret)) {
            return sodium_crypto_sign_detached($signed, sodium_crypto_sign_secretkey($this->secret));
        }
        openssl_sign($signed, $signature, $this->secret, "sha{$this->bits()}");
        if (str_starts_with($this->algorithm, 'RS')) {
            return $signature;
        }
        // OpenSSL gives a DER sequence of two integers, where a JWT has them side by side.
        $length = ord($signature[3]);

        return $this->padded(substr($signature, 4, $length)) . $this->padded(substr($signature, 6 + $length));
    }

    private function padded(string $integer): string
    {
        return str_pad(ltrim($integer, "\0"), intdiv($this->bits(), 8), "\0", STR_PAD_LEFT);
    }

    private function bits(): int
    {
        return (int) substr($this->algorithm, 2);
    }

    private static function base64Url(string $bytes): string
    {
        return sodium_bin2base64($bytes, SODIUM_BASE64_VARIANT_URLSAFE_NO_PADDING);
    }
}
