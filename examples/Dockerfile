# Adds roxy to an official PHP image. From the root of the repository:
#   docker build --file examples/Dockerfile --tag php-roxy .
FROM php:8.4-fpm-bookworm AS base

FROM base AS build
COPY --from=rust:1.95-bookworm /usr/local/cargo /usr/local/cargo
COPY --from=rust:1.95-bookworm /usr/local/rustup /usr/local/rustup
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
COPY . /roxy
RUN make -C /roxy install DESTDIR=/staged

# The image gains two files, roxy.so and roxy.ini, and none of the build tools.
FROM base
COPY --from=build /staged /
