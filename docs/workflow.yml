# Copy to .github/workflows/gpu.yml. Set the repository variable GPU_EXPECT_GIT to gpu-expect's git URL,
# and label your self-hosted runners gpu-discrete, gpu-unified or gpu-coherent. These actions need
# version 2.327.1 or later of the runner.
name: gpu
on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]
permissions:
  contents: read
env:
  SOURCE: ${{ vars.GPU_EXPECT_GIT }}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        model: [discrete, unified, coherent]
        shard: [1, 2]
    runs-on: [self-hosted, "gpu-${{ matrix.model }}"]
    env:
      GPU_EXPECT_REQUIRE: ${{ matrix.model }}
      GPU_EXPECT_SHARD: ${{ matrix.shard }}/2
      GPU_EXPECT_REPORT: ${{ github.workspace }}/reports/
    steps:
      - uses: actions/checkout@v7
      - run: cargo install --locked --git "$SOURCE" gpu-expect
      - run: gpu-expect run -- cargo test --features cuda
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report-${{ matrix.model }}-${{ matrix.shard }}
          path: reports/
          if-no-files-found: error

  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: cargo install --locked --git "$SOURCE" gpu-expect
      - run: gpu-expect lint --deny-warnings
      - run: gpu-expect diff --base "origin/$GITHUB_BASE_REF"

  audit:
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: report-*
          path: reports
      - run: cargo install --locked --git "$SOURCE" gpu-expect
      - run: gpu-expect audit --milestone "$GITHUB_REF_NAME" --require discrete,unified,coherent --format html reports > audit.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: audit
          path: audit.html
