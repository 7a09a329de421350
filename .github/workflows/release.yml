name: Release

# A tag that is the version, such as 0.1.0, drafts a release. A manual run only builds the packages.
on:
  push:
    tags: ['[0-9]+.[0-9]+.[0-9]+*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sources:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag is the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"$GITHUB_REF_NAME\"" Cargo.toml
      - run: make dist-sources
      - uses: actions/upload-artifact@v6
        with:
          name: sources
          path: dist
          if-no-files-found: error

  linux:
    needs: sources
    strategy:
      fail-fast: false
      matrix:
        php: ['8.2', '8.3', '8.4', '8.5']
        threads: [nts, zts]
        libc: [glibc, musl]
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Build and try the packages in the official PHP image
        env:
          PHP_IMAGE: ${{ matrix.php }}-${{ matrix.threads == 'zts' && 'zts' || 'cli' }}
          SYSTEM: ${{ matrix.libc == 'musl' && 'alpine' || 'bookworm' }}
        run: docker build --file packaging/release.Dockerfile --build-arg PHP_IMAGE --build-arg SYSTEM --output dist .
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.php }}-${{ matrix.threads }}-${{ matrix.libc }}-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  macos:
    needs: sources
    strategy:
      fail-fast: false
      matrix:
        php: ['8.2', '8.3', '8.4', '8.5']
        threads: [nts, zts]
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: shivammathur/setup-php@v2
        with:
          php-version: ${{ matrix.php }}
          coverage: none
        env:
          phpts: ${{ matrix.threads == 'zts' && 'ts' || 'nts' }}
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: make dist-binaries && make install && packaging/smoke-test
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.php }}-${{ matrix.threads }}-macos
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [linux, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - run: sha256sum -- *.zip *.deb > SHA256SUMS
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *
