# Builds the binary packages for one of the official PHP images:
#   docker build --file packaging/release.Dockerfile --build-arg PHP_IMAGE=8.4-zts --build-arg SYSTEM=alpine --output dist .
ARG PHP_IMAGE=8.4-cli
ARG SYSTEM=bookworm

FROM rust:1.95-${SYSTEM} AS rust

FROM php:${PHP_IMAGE}-${SYSTEM} AS build
COPY --from=rust /usr/local/cargo /usr/local/cargo
COPY --from=rust /usr/local/rustup /usr/local/rustup
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
# On Debian, make installs these itself.
RUN if [ -f /etc/alpine-release ]; then apk add --no-cache bash build-base clang-dev zip; fi
COPY . /roxy
WORKDIR /roxy
RUN make dist-binaries ROXY_PORTABLE=1 && make install && packaging/smoke-test

FROM scratch
COPY --from=build /roxy/dist /
